// Everything for reading tensors from files, and the engine under it.
#pragma once

#include <gradus/autograd.hpp>
#include <gradus/io/idx.hpp>
