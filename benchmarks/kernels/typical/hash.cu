// Integer hashing: rounds of 32-bit products and rotations, then a 64-bit finaliser.
extern "C" __global__ void hash(int n, int rounds, const unsigned int* in, unsigned int* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    unsigned int key = in[i], state = i;
    for (int r = 0; r < rounds; ++r) {
        key *= 0xcc9e2d51u;
        key = key << 15 | key >> 17;
        state ^= key * 0x1b873593u;
        state = (state << 13 | state >> 19) * 5 + 0xe6546b64u;
    }
    unsigned long long wide = (unsigned long long)key << 32 | state;
    wide = (wide ^ wide >> 30) * 0xbf58476d1ce4e5b9ull;
    wide = (wide ^ wide >> 27) * 0x94d049bb133111ebull;
    out[i] = (wide ^ wide >> 31) % 1000003;
}
