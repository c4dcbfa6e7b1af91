// Every kernel of the back end. After a change, run `.ci/cuda generate`.
//
// Each kernel argument is 8 bytes wide, because gorgonia.org/cu copies exactly
// that many. Every sum has an order that the launch alone decides.

#include "common.cuh"
#include "rows.cuh"
#include "tile.cuh"
#include "product.cuh"
#include "wide.cuh"
#include "update.cuh"
