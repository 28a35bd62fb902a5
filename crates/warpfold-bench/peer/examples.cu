// The jobs of the `group_by` and `sample_tokens` examples in CUB, each in two ways.
//
// Every buffer is allocated beforehand, lengths are 32-bit, and counts go to mapped host memory.
//
// It prints CCCL's version, then answers each line `way len width copies repeats` with `device wall digest`.

#include "harness.cuh"

#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <cuda_bf16.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <map>
#include <string>

struct Request {
    // Orders and stores, or rows and logits in a row.
    int len, width;
    // Calls rotate through this many copies of the input.
    int copies;
    int repeats;
};

struct Reply {
    Times times;
    u64 digest;
};

template <class T> struct Buffer {
    T* items;

    explicit Buffer(size_t len) { CHECK(cudaMalloc(&items, len * sizeof(T))); }
    Buffer(const Buffer&) = delete;
    ~Buffer() { cudaFree(items); }

    std::vector<T> download(size_t len) const {
        std::vector<T> copy(len);
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaMemcpy(copy.data(), items, len * sizeof(T), cudaMemcpyDefault));
        return copy;
    }
};

template <class F> void for_each_index(size_t len, F function) { CHECK(cub::DeviceFor::Bulk(len, function, stream)); }

// The bits behind item `index` of `uniform(seed, ..).at(counter)`.
__device__ u64 random_bits(u64 seed, u64 counter, u64 index) {
    return mix(mix(mix(seed + GAMMA) + GAMMA * (counter + 1)) + GAMMA * (index + 1));
}

u64 extend_digest(u64 digest, u64 number) { return digest * GAMMA + number; }

namespace group_by {

constexpr int DAYS = 90;

struct alignas(16) Takings {
    u64 cents;
    unsigned orders, largest;
};
struct IsWanted {
    __device__ bool operator()(uint16_t day) const { return day < DAYS; }
};
struct OneOrder {
    __host__ __device__ Takings operator()(unsigned cents) const { return {cents, 1, cents}; }
};
struct Merge {
    __host__ __device__ Takings operator()(Takings a, Takings b) const {
        return {a.cents + b.cents, a.orders + b.orders, max(a.largest, b.largest)};
    }
};
struct HasOrders {
    __device__ bool operator()(Takings takings) const { return takings.orders > 0; }
};

struct Columns {
    uint16_t *store, *day;
    unsigned* cents;
};

struct Job {
    Request request;
    size_t len = request.len, stores = request.width;
    Buffer<uint16_t> store{len * request.copies}, day{len * request.copies}, kept_store{len}, sorted_store{len}, groups{stores};
    Buffer<unsigned> cents{len * request.copies}, kept_cents{len}, sorted_cents{len};
    Buffer<Takings> table{stores}, takings{stores};
    int* count;

    Columns columns(size_t copy) { return {store.items + copy * len, day.items + copy * len, cents.items + copy * len}; }

    // The sort needs its length on the host. It passes over only the bits that stores have.
    void by_sorting(Columns in) {
        CUB(DeviceSelect::Flagged, thrust::make_zip_iterator(in.store, in.cents), thrust::make_transform_iterator(in.day, IsWanted{}),
            thrust::make_zip_iterator(kept_store.items, kept_cents.items), count, request.len)
        CHECK(cudaStreamSynchronize(stream));
        int kept = *count, bits = cuda::std::bit_width(stores - 1);
        CUB(DeviceRadixSort::SortPairs, kept_store.items, sorted_store.items, kept_cents.items, sorted_cents.items, kept, 0, bits)
        CUB(DeviceReduce::ReduceByKey, sorted_store.items, groups.items, thrust::make_transform_iterator(sorted_cents.items, OneOrder{}),
            takings.items, count, Merge{}, kept)
    }

    void by_atomics(Columns in) {
        CHECK(cudaMemsetAsync(table.items, 0, stores * sizeof(Takings), stream));
        for_each_index(len, [in, table = table.items] __device__(size_t order) {
            if (!IsWanted{}(in.day[order])) return;
            Takings* group = table + in.store[order];
            unsigned cents = in.cents[order];
            atomicAdd(&group->orders, 1);
            atomicAdd(&group->cents, u64{cents});
            atomicMax(&group->largest, cents);
        });
        CUB(DeviceSelect::Flagged, thrust::make_zip_iterator(thrust::counting_iterator<uint16_t>(0), table.items),
            thrust::make_transform_iterator(table.items, HasOrders{}), thrust::make_zip_iterator(groups.items, takings.items), count,
            request.width)
    }
};

template <void (Job::*WAY)(Columns)> Reply answer(Request request) {
    Job job{request};
    CHECK(cudaHostAlloc(&job.count, sizeof(int), cudaHostAllocMapped));
    for_each_index(job.len * request.copies, [request, all = job.columns(0)] __device__(size_t index) {
        all.store[index] = __umul64hi(random_bits(1, 0, index % request.len), request.width);
        all.day[index] = __umul64hi(random_bits(2, 0, index % request.len), 365);
        all.cents[index] = 100 + __umul64hi(random_bits(3, 0, index % request.len), 49901);
    });
    int calls = 0;
    Reply reply{time(request.repeats, [&] { (job.*WAY)(job.columns(calls++ % request.copies)); })};

    auto groups = job.groups.download(*job.count);
    auto takings = job.takings.download(*job.count);
    for (size_t i = 0; i < groups.size(); i++) {
        for (u64 number : {u64{groups[i]}, u64{takings[i].orders}, takings[i].cents, u64{takings[i].largest}}) {
            reply.digest = extend_digest(reply.digest, number);
        }
    }
    CHECK(cudaFreeHost(job.count));
    return reply;
}

} // namespace group_by

namespace sampling {

using Logit = __nv_bfloat16;

constexpr int VOCABULARY = 1 << 17, TOP_K = 50;
constexpr float TOP_P = 0.9f;
constexpr u64 SEED = 1;

// As `uniform` draws from 0.0..1.0, by scaling to the greatest number below 1.
__device__ float random_share(u64 counter, u64 index) {
    return __fmul_rn((random_bits(SEED, counter, index) >> 40) * 0x1p-24f, 0x1.fffffep-1f);
}

struct Greater {
    __device__ bool operator()(float a, float b) const { return a > b; }
};

// A warp draws a row's token from its candidates, of which each lane has two. Each row counts its own steps, which saves a launch.
template <bool IS_SORTED> __global__ void draw(const Logit* best, const int* columns, int pitch, u64* steps, int* tokens) {
    using Sort = cub::WarpMergeSort<float, 2, 32, int>;
    using Scan = cub::WarpScan<float>;
    __shared__ typename Sort::TempStorage sorting;
    __shared__ typename Scan::TempStorage scanning;

    int row = blockIdx.x, lane = threadIdx.x, own[2];
    u64 step = steps[row] + 1;
    float logits[2];
    for (int i = 0; i < 2; i++) {
        size_t place = size_t(row) * pitch + min(2 * lane + i, TOP_K - 1);
        logits[i] = 2 * lane + i < TOP_K ? float(best[place]) : -INFINITY;
        own[i] = columns[place];
    }
    if (!IS_SORTED) Sort(sorting).Sort(logits, own, Greater{});

    float greatest = __shfl_sync(~0u, logits[0], 0), second = __expf(logits[1] - greatest), sum, total;
    Scan(scanning).InclusiveSum(__expf(logits[0] - greatest) + second, sum, total);
    auto first_to_reach = [&](float goal) { return min(unsigned(__ffs(__ballot_sync(~0u, sum >= goal)) - 1), TOP_K / 2u - 1); };
    float nucleus = __shfl_sync(~0u, sum - second >= TOP_P * total ? sum - second : sum, first_to_reach(TOP_P * total));
    float goal = random_share(step, row) * nucleus;
    if (lane == first_to_reach(goal)) {
        tokens[row] = sum - second >= goal ? own[0] : own[1];
        steps[row] = step;
    }
}

auto unordered() {
    namespace execution = cuda::execution;
    return cuda::std::execution::env{cuda::stream_ref{stream}, execution::require(execution::determinism::not_guaranteed,
        execution::tie_break::unspecified, execution::output_ordering::unsorted)};
}

template <class Items> auto pieces_of(Items items, int len) { return cuda::make_strided_iterator(cuda::make_counting_iterator(items), len); }

template <int PIECE> struct ColumnsOfPiece {
    __host__ __device__ auto operator()(int piece) const { return cuda::counting_iterator<int>(piece % (VOCABULARY / PIECE) * PIECE); }
};

struct Job {
    Request request;
    int rows = request.len;
    size_t len = size_t(rows) * VOCABULARY;
    Buffer<Logit> logits{len * request.copies}, best{len}, winners{size_t(rows) * TOP_K};
    Buffer<int> columns{len}, best_columns{len}, winning_columns{size_t(rows) * TOP_K}, starts{rows + 1ul}, tokens{size_t(rows)};
    Buffer<u64> steps{size_t(rows)};

    // CUB's top-k takes one long row. For many there is only a sort.
    void by_rows(const Logit* in) {
        if (rows == 1) {
            size_t bytes = SCRATCH_BYTES;
            CHECK(cub::DeviceTopK::MaxPairs(scratch, bytes, in, winners.items, cuda::counting_iterator(0), winning_columns.items,
                                            VOCABULARY, TOP_K, unordered()));
            draw<false><<<rows, 32, 0, stream>>>(winners.items, winning_columns.items, TOP_K, steps.items, tokens.items);
        } else {
            CUB(DeviceSegmentedRadixSort::SortPairsDescending, in, best.items, columns.items, best_columns.items, int(len), rows,
                starts.items, starts.items + 1, 0, 16)
            draw<true><<<rows, 32, 0, stream>>>(best.items, best_columns.items, VOCABULARY, steps.items, tokens.items);
        }
    }

    // The batched top-k takes only short rows, so it runs on pieces of each, and again on their winners.
    template <int PIECE> void by_pieces(const Logit* in) {
        constexpr int PIECES = VOCABULARY / PIECE, FINALISTS = PIECES * TOP_K;
        constexpr cuda::args::constant<TOP_K> k;
        size_t bytes = SCRATCH_BYTES;
        CHECK(cub::DeviceBatchedTopK::MaxPairs(scratch, bytes, pieces_of(in, PIECE), pieces_of(best.items, TOP_K),
            cuda::make_transform_iterator(cuda::counting_iterator(0), ColumnsOfPiece<PIECE>{}), pieces_of(best_columns.items, TOP_K),
            cuda::args::constant<PIECE>{}, k, rows * PIECES, unordered()));
        CHECK(cub::DeviceBatchedTopK::MaxPairs(scratch, bytes, pieces_of(best.items, FINALISTS), pieces_of(winners.items, TOP_K),
            pieces_of(best_columns.items, FINALISTS), pieces_of(winning_columns.items, TOP_K), cuda::args::constant<FINALISTS>{}, k,
            rows, unordered()));
        draw<false><<<rows, 32, 0, stream>>>(winners.items, winning_columns.items, TOP_K, steps.items, tokens.items);
    }
};

// Tokens whose logits tie may change places, so the digest is of the logits that the first step draws.
template <void (Job::*WAY)(const Logit*)> Reply answer(Request request) {
    Job job{request};
    for_each_index(job.len * request.copies, [len = job.len, logits = job.logits.items] __device__(size_t index) {
        logits[index] = -1.5f * __logf(1 - random_share(0, index % len));
    });
    for_each_index(job.len, [columns = job.columns.items] __device__(size_t index) { columns[index] = index % VOCABULARY; });
    for_each_index(job.rows + 1, [starts = job.starts.items] __device__(size_t row) { starts[row] = row * VOCABULARY; });
    CHECK(cudaMemsetAsync(job.steps.items, 0, job.rows * sizeof(u64), stream));

    Reply reply{};
    std::vector<cudaGraphExec_t> graphs(request.copies);
    for (int copy = 0; copy < request.copies; copy++) {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        (job.*WAY)(job.logits.items + copy * job.len);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&graphs[copy], graph));
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaGraphLaunch(graphs[copy], stream));
        if (copy > 0) continue;
        auto logits = job.logits.download(job.len);
        auto tokens = job.tokens.download(job.rows);
        for (size_t row = 0; row < tokens.size(); row++) {
            reply.digest = extend_digest(reply.digest, __bfloat16_as_ushort(logits.at(row * VOCABULARY + tokens[row])));
        }
    }
    int calls = 0;
    reply.times = time(request.repeats, [&] { CHECK(cudaGraphLaunch(graphs[calls++ % request.copies], stream)); });
    for (auto graph : graphs) CHECK(cudaGraphExecDestroy(graph));
    return reply;
}

Reply answer_by_best_pieces(Request request) {
    auto replies = {answer<&Job::by_pieces<2048>>(request), answer<&Job::by_pieces<4096>>(request), answer<&Job::by_pieces<8192>>(request)};
    return std::min(replies, [](const Reply& a, const Reply& b) { return a.times.wall < b.times.wall; });
}

} // namespace sampling

int main() {
    set_up();
    const std::map<std::string, Reply (*)(Request)> ways = {
        {"sorting", group_by::answer<&group_by::Job::by_sorting>},
        {"atomics", group_by::answer<&group_by::Job::by_atomics>},
        {"rows", sampling::answer<&sampling::Job::by_rows>},
        {"pieces", sampling::answer_by_best_pieces},
    };
    std::string way;
    for (Request r; std::cin >> way >> r.len >> r.width >> r.copies >> r.repeats;) {
        Reply reply = ways.at(way)(r);
        std::cout << reply.times.device << ' ' << reply.times.wall << ' ' << reply.digest << std::endl;
    }
}
