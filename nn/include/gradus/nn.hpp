// Everything for building and training networks, and the engine under it.
#pragma once

#include <gradus/autograd.hpp>
#include <gradus/nn/activations.hpp>
#include <gradus/nn/containers.hpp>
#include <gradus/nn/convolution.hpp>
#include <gradus/nn/data.hpp>
#include <gradus/nn/diagram.hpp>
#include <gradus/nn/fit.hpp>
#include <gradus/nn/graph.hpp>
#include <gradus/nn/hopfield.hpp>
#include <gradus/nn/init.hpp>
#include <gradus/nn/lbfgs.hpp>
#include <gradus/nn/linear.hpp>
#include <gradus/nn/losses.hpp>
#include <gradus/nn/message_passing.hpp>
#include <gradus/nn/mlp.hpp>
#include <gradus/nn/module.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/nn/perceptron.hpp>
#include <gradus/nn/pooling.hpp>
#include <gradus/nn/rbm.hpp>
#include <gradus/nn/recursive.hpp>
#include <gradus/nn/schedules.hpp>
#include <gradus/nn/sparse_linear.hpp>
