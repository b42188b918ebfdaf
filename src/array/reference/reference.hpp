// The plain scalar versions behind --verify.
#pragma once

#include "array/reference/elementwise.hpp"
#include "array/reference/ranks.hpp"
#include "array/reference/tally.hpp"
