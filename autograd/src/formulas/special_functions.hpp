// Functions of one number that <cmath> lacks, or has in a form that is not thread-safe.
#pragma once

#include "formulas/polygamma.hpp"

namespace gradus::detail::special {

float log_gamma(float x);
double log_gamma(double x);

// Derivative number n of the digamma function, for a whole n from 0 up.
float polygamma(float n, float x);
double polygamma(double n, double x);

}  // namespace gradus::detail::special
