// What the peer's programs share: a stream, scratch, and timing as src/bin/warpfold-bench/timer.rs does it.

#include <cub/cub.cuh>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <vector>

using u64 = unsigned long long;

#define CHECK(call)                                                          \
    if (cudaError_t status = (call); status != cudaSuccess) {                \
        std::cerr << #call << ": " << cudaGetErrorString(status) << "\n";    \
        std::exit(1);                                                        \
    }

constexpr size_t SCRATCH_BYTES = size_t{1} << 33;
constexpr int WARM_UPS = 3;
// Once a cell has taken this long, it is repeated no more. Calls that slow hardly vary.
constexpr double PATIENCE_US = 1e5;

cudaStream_t stream;
cudaEvent_t started, stopped;
void* scratch;

// Makes those, and prints CCCL's version.
void set_up() {
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&started));
    CHECK(cudaEventCreate(&stopped));
    CHECK(cudaMalloc(&scratch, SCRATCH_BYTES));
    std::cout << CCCL_MAJOR_VERSION << '.' << CCCL_MINOR_VERSION << '.' << CCCL_PATCH_VERSION << std::endl;
}

// Calls CUB with the scratch that is always there.
#define CUB(function, ...)                                              \
    {                                                                   \
        size_t bytes = SCRATCH_BYTES;                                   \
        CHECK(cub::function(scratch, bytes, __VA_ARGS__, stream));      \
    }

// SplitMix64, from which warpfold draws its random numbers.
constexpr u64 GAMMA = 0x9e3779b97f4a7c15;

__host__ __device__ u64 mix(u64 z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

struct Times {
    double device = 1e300, wall = 1e300;
};

double median(std::vector<double> times) {
    size_t warm_ups = std::min<size_t>(WARM_UPS, times.size() - 1);
    std::sort(times.begin() + warm_ups, times.end());
    return times[warm_ups + (times.size() - warm_ups) / 2];
}

Times time(int repeats, const std::function<void()>& queue) {
    std::vector<double> device, wall;
    double spent = 0;
    for (int repeat = 0; repeat < WARM_UPS + repeats; repeat++) {
        float milliseconds;
        CHECK(cudaEventRecord(started, stream));
        queue();
        CHECK(cudaEventRecord(stopped, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaEventElapsedTime(&milliseconds, started, stopped));
        device.push_back(milliseconds * 1e3);

        auto clock = std::chrono::steady_clock::now();
        queue();
        CHECK(cudaStreamSynchronize(stream));
        wall.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - clock).count());
        if (repeat > 0 && (spent += 2 * wall.back()) > PATIENCE_US) break;
    }
    return {median(device), median(wall)};
}
