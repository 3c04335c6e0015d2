// Turns a picture about its centre, and sharpens what the turn has softened.
namespace {

__device__ unsigned char to_byte(float value) { return __float2uint_rn(255 * __saturatef(value)); }

}  // namespace

// `photo` filters linearly, mirrors at its edges, and has coordinates and colours from 0 to 1.
extern "C" __global__ void turn(cudaTextureObject_t photo, cudaSurfaceObject_t turned, int width, int height,
                                float cosine, float sine) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;

  const float x = column + 0.5f - 0.5f * width;
  const float y = row + 0.5f - 0.5f * height;
  const float4 colour =
      tex2D<float4>(photo, fmaf(cosine, x, -sine * y) / width + 0.5f, fmaf(sine, x, cosine * y) / height + 0.5f);
  surf2Dwrite(colour, turned, column * sizeof(float4), row);
}

// An unsharp mask. Four fetches at a pixel's corners make a 3x3 Gaussian, as each blends four pixels.
extern "C" __global__ void sharpen(cudaTextureObject_t turned, uchar4* pixels, int width, int height, float amount) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;

  float3 blur = {0, 0, 0};
  for (int corner = 0; corner < 4; ++corner) {
    const float4 around = tex2D<float4>(turned, column + corner % 2, row + corner / 2);
    blur = {fmaf(around.x, 0.25f, blur.x), fmaf(around.y, 0.25f, blur.y), fmaf(around.z, 0.25f, blur.z)};
  }
  const float4 own = tex2D<float4>(turned, column + 0.5f, row + 0.5f);
  pixels[row * width + column] = {to_byte(fmaf(amount, own.x - blur.x, own.x)),
                                  to_byte(fmaf(amount, own.y - blur.y, own.y)),
                                  to_byte(fmaf(amount, own.z - blur.z, own.z)), 255};
}
