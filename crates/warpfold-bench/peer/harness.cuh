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
// After the other process has had the GPU, calls take up to a quarter longer for a few milliseconds.
constexpr double WARM_UP_US = 1e4;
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
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

double microseconds_since(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// Makes a call for each clock.
Times time_once(const std::function<void()>& queue) {
    float milliseconds;
    CHECK(cudaEventRecord(started, stream));
    queue();
    CHECK(cudaEventRecord(stopped, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaEventElapsedTime(&milliseconds, started, stopped));

    auto clock = std::chrono::steady_clock::now();
    queue();
    CHECK(cudaStreamSynchronize(stream));
    return {milliseconds * 1e3, microseconds_since(clock)};
}

Times time(int repeats, const std::function<void()>& queue) {
    // The first call may load its kernels, which would use up the warm-up.
    queue();
    CHECK(cudaStreamSynchronize(stream));
    for (auto start = std::chrono::steady_clock::now(); microseconds_since(start) < WARM_UP_US;) time_once(queue);

    std::vector<double> device, wall;
    for (double spent = 0; int(wall.size()) < repeats && spent <= PATIENCE_US; spent += 2 * wall.back()) {
        Times times = time_once(queue);
        device.push_back(times.device);
        wall.push_back(times.wall);
    }
    return {median(device), median(wall)};
}
