// What the lessons and the examples of networks share: stating a claim and saving a picture.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <functional>
#include <gradus/nn.hpp>
#include <gradus/plot.hpp>
#include <string>
#include <string_view>
#include <vector>

using namespace gradus;
using plot::Color, plot::Panel;

/// Starts a part of the program.
void heading(std::string_view text);

/// Prints a statement and whether it holds. One that does not makes the program fail at its end.
void claim(bool holds, std::string_view statement);

/// The path of the picture `file_name` in out/, which is announced.
std::filesystem::path picture(std::string_view file_name);

/// Runs `program` with the seed in `arguments`, if there is one, and returns the exit status.
int run_claims(const std::vector<std::string_view>& arguments, std::string_view usage,
               const std::function<void()>& program);
