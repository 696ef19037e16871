// Everything for reading and writing files, and the engine under it.
#pragma once

#include <gradus/autograd.hpp>
#include <gradus/io/checkpoint.hpp>
#include <gradus/io/csv.hpp>
#include <gradus/io/idx.hpp>
#include <gradus/io/listing.hpp>
#include <gradus/io/npy.hpp>
#include <gradus/io/safetensors.hpp>
#include <gradus/io/weights.hpp>
