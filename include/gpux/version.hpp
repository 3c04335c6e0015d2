// The release that these headers belong to.
#pragma once

#define GPUX_VERSION_MAJOR 0
#define GPUX_VERSION_MINOR 1
#define GPUX_VERSION_PATCH 0
