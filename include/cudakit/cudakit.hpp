// The whole public interface.
#pragma once

#include "cudakit/error.hpp"
#include "cudakit/image.hpp"
#include "cudakit/options.hpp"
#include "cudakit/report.hpp"
#include "cudakit/vector.hpp"
