// Integer hashing: rounds of 32-bit products and rotations, then a 64-bit finaliser.
__kernel void hash(int n, int rounds, __global const unsigned int* in, __global unsigned int* out)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    unsigned int key = in[i], state = i;
    for (int r = 0; r < rounds; ++r) {
        key *= 0xcc9e2d51u;
        key = key << 15 | key >> 17;
        state ^= key * 0x1b873593u;
        state = (state << 13 | state >> 19) * 5 + 0xe6546b64u;
    }
    ulong wide = (ulong)key << 32 | state;
    wide = (wide ^ wide >> 30) * 0xbf58476d1ce4e5b9ul;
    wide = (wide ^ wide >> 27) * 0x94d049bb133111ebul;
    out[i] = (wide ^ wide >> 31) % 1000003;
}
