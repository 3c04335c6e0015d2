// The precompiled library: the host engine, compiled once.
#define GPUX_DETAIL_BUILDING_LIBRARY
#include <gpux/host/make_checker.hpp>
#include <gpux/host/make_engine.hpp>
