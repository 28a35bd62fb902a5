// The benchmarks' peer: the same jobs in CUB and Thrust, at their best.
//
// Scratch is allocated once, Thrust gets a caching allocator and does not wait, lengths are 32-bit where the API allows,
// and a small result goes to mapped host memory or is copied back, whichever is faster.
//
// It prints CCCL's version, then answers each line `job item data len stride offset repeats` with `device wall digest`.

#include "harness.cuh"

#include <cub/device/device_find.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/tabulate.h>
#include <thrust/unique.h>

#include <cstdint>
#include <map>
#include <string>

constexpr size_t BUFFER_ITEMS = (size_t{1} << 28) + 256;

// Inputs and digests, by the formulas of src/data.rs.

enum Data { Random, Needle, Centred, Ascending, Sorted, Constant, Skewed, Wide, Bits, Rising, Falling, Few, Bell, Holes, Halves, CoarseHalves };

struct Request {
    int data;
    size_t len, stride, offset;
    int repeats;
};

struct alignas(16) Affine {
    u64 scale, shift;
};

struct Then {
    __host__ __device__ Affine operator()(Affine a, Affine b) const {
        return {a.scale * b.scale, a.shift * b.scale + b.shift};
    }
};

template <class T> constexpr bool is_half = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T> __host__ __device__ T from_value(long long value) {
    if constexpr (std::is_floating_point_v<T>) {
        if (value <= LLONG_MIN + 1) return value == LLONG_MIN ? T(NAN) : T(-0.0);
    }
    return T(value);
}
template <> __host__ __device__ Affine from_value(long long value) { return {2 * u64(value) + 1, u64(value)}; }
template <class T> __host__ __device__ u64 digest(T item) { return item == item ? u64((long long)item) : 0; }
__host__ __device__ u64 digest(Affine item) { return item.scale * 3 ^ item.shift; }

__device__ long long value(Request request, size_t index) {
    size_t place = (index + request.stride - request.offset) % request.stride;
    u64 mixed = (index + 1) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    u64 bits = mixed ^ mixed >> 32, half = max(request.len / 2, size_t{1});
    unsigned random = mixed >> 32;
    switch (request.data) {
    case Needle: return place == request.len / 100 ? 100 : random % 100;
    case Centred: return (long long)(random % 101) - 50;
    case Ascending: return place;
    case Sorted: return place * 100 / request.len;
    case Constant: return 7;
    case Skewed: return __clz(random);
    case Wide: return random >> 2;
    case Bits: return bits;
    case Rising: return (place << 32) / request.len;
    case Falling: return ((request.len - place % request.len) << 32) / request.len - 1;
    case Few: return (random % 16 + 1) * 0x9e3779b97f4a7c15;
    case Holes:
        if (bits % 4) return bits % 4 == 1 ? 0 : LLONG_MIN + (long long)(bits % 4 - 2);
        [[fallthrough]];
    case Bell: return (long long)__vsadu4(random, 0) - 510;
    case Halves: return place % half * 2 + random % 2;
    case CoarseHalves: return place % half * 100 / half;
    default: return random % 100;
    }
}

template <class T> __global__ void generate(T* input, T* output, Request request) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < BUFFER_ITEMS; i += gridDim.x * blockDim.x) {
        input[i] = from_value<T>(value(request, i));
        output[i] = from_value<T>(-1);
    }
}

template <class T> __global__ void add_digests(const T* items, size_t len, u64* total) {
    u64 sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x) {
        sum += digest(items[i]) * (2 * i + 1);
    }
    atomicAdd(total, sum);
}

__global__ void empty() {}

// What every job shares.

// Room for any job's small result.
struct alignas(16) Small {
    unsigned char item[32];
    long long index;
    int count;

    template <class T> T* as() { return reinterpret_cast<T*>(item); }
};

struct CachingAllocator {
    using value_type = char;
    std::multimap<size_t, char*> spare;

    char* allocate(std::ptrdiff_t bytes) {
        if (auto cached = spare.extract(bytes)) return cached.mapped();
        char* memory;
        CHECK(cudaMalloc(&memory, bytes));
        return memory;
    }
    void deallocate(char* memory, size_t bytes) { spare.emplace(bytes, memory); }
};

void *input_buffer, *output_buffer, *third_buffer;
Small *on_device, *on_host;
CachingAllocator allocator;

auto policy() { return thrust::cuda::par_nosync(allocator).on(stream); }

enum class Leaves {
    Total, WideTotal, FloatTotal, Count, Element, Ends, Position, AnyFound, NoneFound, Counted, CountedOnHost, Written, Nothing
};

template <class T> struct Job {
    Leaves leaves;
    std::function<void(const T* input, T* output, int len, Small* result)> run;
    // Computes the right result where `run` does not.
    std::function<void(const T* input, T* output, int len, Small* result)> reference = nullptr;
    // Makes any other input that it needs.
    std::function<void(int len)> prepare = nullptr;
    // Digests any other output.
    std::function<u64(int len)> more_digest = nullptr;
    // How many items a search looks at.
    std::function<int(int len)> searched = [](int len) { return len; };
    // Another way to do it, of which the faster counts.
    std::function<void(const T* input, T* output, int len, Small* result)> alternative = nullptr;
};

template <class T> u64 digest_of(const T* items, size_t len) {
    u64 total;
    CHECK(cudaMemsetAsync(on_device, 0, sizeof total, stream));
    add_digests<<<512, 256, 0, stream>>>(items, len, on_device->as<u64>());
    CHECK(cudaMemcpyAsync(&total, on_device, sizeof total, cudaMemcpyDefault, stream));
    CHECK(cudaStreamSynchronize(stream));
    return total;
}

// The jobs.

template <class T> struct Below {
    T limit;
    __device__ bool operator()(T x) const { return x < limit; }
};
template <class T> struct Equals {
    T needle;
    __device__ bool operator()(T x) const { return x == needle; }
};
template <class T> struct Add {
    __host__ __device__ T operator()(T a, T b) const { return a + b; }
};
template <class T> struct Twice {
    __device__ T operator()(T x) const { return x + x; }
};
struct Stretch {
    __host__ __device__ int operator()(int x) const { return 3 * x + 1; }
};
struct Multiply {
    __host__ __device__ int operator()(cuda::std::tuple<int, int> pair) const {
        return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
    }
};

// Sizes from 1 to 16, as `uniform_offsets` draws them from seed 1.
struct RandomSize {
    u64 state = mix(1 + GAMMA);

    __device__ unsigned operator()(int index) const { return 1 + (mix(state + GAMMA * (u64(index) + 1)) >> 60); }
};
struct Reaches {
    unsigned total;
    __device__ bool operator()(unsigned offset) const { return offset >= total; }
};

#define RUN [](const T* input, T* output, int len, Small* result)

#include "breadth.cuh"
#include "segments.cuh"
#include "sorting.cuh"

template <class T> std::map<std::string, Job<T>> jobs() {
    std::map<std::string, Job<T>> jobs = segments::jobs<T>();
    if constexpr (std::is_same_v<T, Affine>) {
        // DeviceReduce takes the operator to be commutative, so its answer is wrong here. It is timed all the same.
        jobs["reduce"] = {Leaves::Total, RUN { CUB(DeviceReduce::Reduce, input, result->as<T>(), len, Then{}, Affine{1, 0}) }, RUN {
            CUB(DeviceScan::InclusiveScan, input, output, Then{}, len)
            CHECK(cudaMemcpyAsync(result->item, output + len - 1, sizeof(T), cudaMemcpyDefault, stream));
        }};
        jobs["scan"] = {Leaves::Written, RUN { CUB(DeviceScan::ExclusiveScan, input, output, Then{}, Affine{1, 0}, len) }};
    } else if constexpr (!is_half<T>) {
        jobs["sum"] = {Leaves::Total, RUN { CUB(DeviceReduce::Sum, input, result->as<T>(), len) }};
        jobs["argmax"] = {Leaves::Element, RUN { CUB(DeviceReduce::ArgMax, input, result->as<T>(), &result->index, len) }};
        jobs["scan"] = {Leaves::Written, RUN { CUB(DeviceScan::ExclusiveSum, input, output, len) }};
    }
    if constexpr (std::is_integral_v<T>) {
        jobs["select50"] = {Leaves::Counted, RUN { CUB(DeviceSelect::If, input, output, &result->count, len, Below<T>{50}) }};
        jobs["select1"] = {Leaves::Counted, RUN { CUB(DeviceSelect::If, input, output, &result->count, len, Below<T>{1}) }};
        jobs["unique"] = {Leaves::Counted, RUN { CUB(DeviceSelect::Unique, input, output, &result->count, len) }};
        jobs["find"] = {Leaves::Position, RUN { CUB(DeviceFind::FindIf, input, &result->count, Equals<T>{100}, len) }};
        jobs["fill"] = {Leaves::Written, RUN { thrust::fill(policy(), output, output + len, T(7)); }};
        jobs["sequence"] = {Leaves::Written, RUN { thrust::sequence(policy(), output, output + len); }};
        jobs["transform"] = {Leaves::Written, RUN { CHECK(cub::DeviceTransform::Transform(input, output, len, Twice<T>{}, stream)); }};
    }
    if constexpr (std::is_same_v<T, uint8_t> || std::is_same_v<T, int>) {
        jobs["sum_closure"] = {Leaves::Total, RUN { CUB(DeviceReduce::Reduce, input, result->as<T>(), len, Add<T>{}, T(0)) }};
    }
    if constexpr (std::is_same_v<T, uint8_t>) {
        jobs["sum_widened"] = {Leaves::WideTotal, RUN { CUB(DeviceReduce::Sum, input, result->as<u64>(), len) }};
    }
    if constexpr (std::is_same_v<T, int>) {
        jobs["empty"] = {Leaves::Written, RUN { empty<<<1, 32, 0, stream>>>(); }};
        jobs["sum_mapped"] = {Leaves::Total, RUN {
            CUB(DeviceReduce::TransformReduce, input, result->as<T>(), len, cuda::std::plus<>{}, Stretch{}, 0)
        }};
        jobs["sum_zip"] = {Leaves::Total, RUN {
            auto pairs = thrust::make_zip_iterator(input, input + len / 2);
            CUB(DeviceReduce::TransformReduce, pairs, result->as<T>(), len / 2, cuda::std::plus<>{}, Multiply{}, 0)
        }};
        jobs["scan_closure"] = {Leaves::Written, RUN { CUB(DeviceScan::ExclusiveScan, input, output, Add<T>{}, 0, len) }};
        jobs["scan_mapped"] = {Leaves::Written, RUN {
            CUB(DeviceScan::ExclusiveSum, thrust::make_transform_iterator(input, Stretch{}), output, len)
        }};
        jobs["select50_mapped"] = {Leaves::Counted, RUN {
            CUB(DeviceSelect::If, thrust::make_transform_iterator(input, Stretch{}), output, &result->count, len, Below<T>{150})
        }};
        jobs["uniform_offsets"] = {Leaves::CountedOnHost, RUN {
            unsigned *first = reinterpret_cast<unsigned*>(output), *end = first + len + 2;
            thrust::tabulate(policy(), first, end, RandomSize{});
            thrust::exclusive_scan(policy(), first, end, first);
            unsigned* last = thrust::find_if(policy(), first, end, Reaches{unsigned(len)});
            thrust::fill(policy(), last, last + 1, len);
            on_host->count = last - first + 1;
        }};
    }
    breadth::add_jobs(jobs);
    sorting::add_jobs(jobs);
    return jobs;
}

template <> std::map<std::string, Job<unsigned>> jobs() {
    std::map<std::string, Job<unsigned>> jobs;
    sorting::add_jobs(jobs);
    return jobs;
}

// Checking and timing.

template <class T> u64 check(const Job<T>& job, const T* input, T* output, int len) {
    (job.reference ? job.reference : job.run)(input, output, len, on_host);
    CHECK(cudaStreamSynchronize(stream));
    Small result = *on_host;
    switch (job.leaves) {
    case Leaves::Total: return digest(*result.as<T>());
    case Leaves::WideTotal: return *result.as<u64>();
    case Leaves::FloatTotal: return digest(*result.as<float>());
    case Leaves::Count: return result.count;
    case Leaves::Element: return u64(result.index) << 32 ^ digest(*result.as<T>());
    case Leaves::Ends: return u64(result.as<int>()[0]) << 32 ^ result.as<int>()[1];
    case Leaves::Position: return result.count == job.searched(len) ? ~u64{0} : result.count;
    case Leaves::AnyFound: return result.count != job.searched(len);
    case Leaves::NoneFound: return result.count == job.searched(len);
    case Leaves::Nothing: return 0;
    case Leaves::Written: return digest_of(output, len);
    default: return digest_of(output, result.count) + result.count;
    }
}

template <class T> void answer(const std::string& name, Request request) {
    const Job<T> job = jobs<T>().at(name);
    T *input = static_cast<T*>(input_buffer), *output = static_cast<T*>(output_buffer);
    generate<<<4096, 256, 0, stream>>>(input, output, request);
    if (job.prepare) job.prepare(request.len);
    u64 checked = check(job, input + request.offset, output + request.offset, request.len);
    if (job.more_digest) checked += job.more_digest(request.len);

    Times best;
    size_t start = 0;
    bool has_result = job.leaves != Leaves::Written && job.leaves != Leaves::CountedOnHost && job.leaves != Leaves::Nothing;
    for (bool is_second : {false, true}) {
        if (is_second && !has_result && !job.alternative) break;
        bool copy_back = is_second && has_result;
        auto run = is_second && job.alternative ? job.alternative : job.run;
        Times times = time(request.repeats, [&] {
            start = start + 2 * request.stride <= BUFFER_ITEMS ? start + request.stride : 0;
            run(input + start + request.offset, output + start + request.offset, request.len, copy_back ? on_device : on_host);
            if (copy_back) CHECK(cudaMemcpyAsync(on_host, on_device, sizeof(Small), cudaMemcpyDeviceToHost, stream));
        });
        best = {std::min(best.device, times.device), std::min(best.wall, times.wall)};
    }
    std::cout << best.device << ' ' << best.wall << ' ' << checked << std::endl;
}

int main() {
    set_up();
    CHECK(cudaMalloc(&input_buffer, BUFFER_ITEMS * sizeof(Affine)));
    CHECK(cudaMalloc(&output_buffer, BUFFER_ITEMS * sizeof(Affine)));
    CHECK(cudaMalloc(&third_buffer, 2 * BUFFER_ITEMS * sizeof(Affine)));
    CHECK(cudaMalloc(&on_device, sizeof(Small)));
    CHECK(cudaHostAlloc(&on_host, sizeof(Small), cudaHostAllocMapped));

    const std::map<std::string, void (*)(const std::string&, Request)> by_item = {
        {"u8", answer<uint8_t>}, {"i16", answer<int16_t>}, {"i32", answer<int>},         {"i64", answer<long long>},
        {"f32", answer<float>},  {"f64", answer<double>},  {"struct16", answer<Affine>},
        {"u32", answer<unsigned>}, {"f16", answer<__half>}, {"bf16", answer<__nv_bfloat16>},
    };
    std::string job, item;
    for (Request r; std::cin >> job >> item >> r.data >> r.len >> r.stride >> r.offset >> r.repeats;) {
        by_item.at(item)(job, r);
    }
}
