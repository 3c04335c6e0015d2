// See link_main.cu.
#pragma once

struct Shape {
  virtual __device__ int area() const = 0;
};

struct Square : Shape {
  __device__ int area() const override { return side * side; }
  int side;
};

template <class T>
__device__ T count = 40;

inline __device__ __noinline__ int twice(int value) { return 2 * value; }

extern __device__ int table[];
extern __constant__ int scale;

__device__ int area_of(const Shape& shape);
__device__ int library_own();
__device__ int bump_count();
__device__ int first_of_scratch();
__device__ void store(int* out, int index);
