// Everything in the engine: tensors, their ops, derivatives, and the tools to look at them.
#pragma once

#include <gradus/compile.hpp>
#include <gradus/convolution.hpp>
#include <gradus/create.hpp>
#include <gradus/custom_op.hpp>
#include <gradus/device.hpp>
#include <gradus/draw.hpp>
#include <gradus/dtype.hpp>
#include <gradus/error.hpp>
#include <gradus/explain.hpp>
#include <gradus/grad.hpp>
#include <gradus/gradcheck.hpp>
#include <gradus/hooks.hpp>
#include <gradus/indexing.hpp>
#include <gradus/linalg.hpp>
#include <gradus/matmul.hpp>
#include <gradus/memory.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/print.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <gradus/runtime.hpp>
#include <gradus/shape.hpp>
#include <gradus/tensor.hpp>
#include <gradus/transforms.hpp>
