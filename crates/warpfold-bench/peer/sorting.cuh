// Sorts, merges and top-k, as in src/sorting.rs.

#include <cub/device/device_topk.cuh>
#include <thrust/set_operations.h>

namespace sorting {

constexpr int ROW_LEN = 1 << 17;

struct Before {
    template <class T> __device__ bool operator()(T a, T b) const { return a < b; }
    __device__ bool operator()(Affine a, Affine b) const { return a.shift < b.shift; }
};
template <class V> struct Numbered {
    int period;
    __device__ V operator()(int index) const { return from_value<V>(index % period); }
};

// The third buffer has values to read, and after those room to write them.
template <class V> V* values() { return static_cast<V*>(third_buffer); }
template <class V> V* moved() { return values<V>() + BUFFER_ITEMS; }

// Gives each key its index as a value, and has the first `written(len)` values count in the digest.
template <class V, class T> Job<T> with_values(int (*written)(int len), int period, Job<T> job) {
    job.prepare = [=](int len) { thrust::tabulate(policy(), values<V>(), values<V>() + len, Numbered<V>{period}); };
    job.more_digest = [=](int len) { return digest_of(moved<V>(), written(len)); };
    return job;
}

template <class T, class V> Job<T> pairs() {
    return with_values<V, T>([](int len) { return len; }, INT_MAX, {Leaves::Written, RUN {
        CUB(DeviceRadixSort::SortPairs, input, output, values<V>(), moved<V>(), len, 0, 8 * sizeof(T))
    }});
}

template <int SHARE> int winners(int len) { return SHARE ? len / SHARE : 50; }

// It does less than ours: its winners are in no order, and any of those that tie. So a sort gives the answer to check.
template <class T, int SHARE> Job<T> top_k() {
    return with_values<int, T>(winners<SHARE>, INT_MAX, {Leaves::CountedOnHost, RUN {
        namespace execution = cuda::execution;
        auto needs = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
        size_t bytes = SCRATCH_BYTES;
        CHECK(cub::DeviceTopK::MaxPairs(scratch, bytes, input, output, cuda::counting_iterator(0), moved<int>(), len,
                                        winners<SHARE>(len), cuda::std::execution::env{cuda::stream_ref{stream}, needs}));
    }, RUN {
        CUB(DeviceRadixSort::SortPairsDescending, input, output, values<int>(), moved<int>(), len, 0, 8 * sizeof(T))
        on_host->count = winners<SHARE>(len);
    }});
}

// DeviceBatchedTopK refuses rows this long. The winners stay at the front of each sorted row, and are packed only to check them.
template <class T> Job<T> row_top_k() {
    using segments::computed, segments::Times;
    Job<T> job = {Leaves::CountedOnHost, RUN {
        CUB(DeviceSegmentedSort::StableSortPairsDescending, input, output, values<int>(), moved<int>(), len, len / ROW_LEN,
            computed(Times{ROW_LEN, 0}), computed(Times{ROW_LEN, ROW_LEN}))
    }};
    job.alternative = RUN {
        if (len == ROW_LEN) {
            CUB(DeviceRadixSort::SortPairsDescending, input, output, values<int>(), moved<int>(), len, 0, 8 * sizeof(T))
        } else {
            CUB(DeviceSegmentedRadixSort::SortPairsDescending, input, output, values<int>(), moved<int>(), len, len / ROW_LEN,
                computed(Times{ROW_LEN, 0}), computed(Times{ROW_LEN, ROW_LEN}), 0, 8 * sizeof(T))
        }
    };
    job.reference = [run = job.run](const T* input, T* output, int len, Small* result) {
        run(input, output, len, result);
        for (int row = 1; row < len / ROW_LEN; row++) {
            CHECK(cudaMemcpyAsync(output + 50 * row, output + ROW_LEN * row, 50 * sizeof(T), cudaMemcpyDefault, stream));
            CHECK(cudaMemcpyAsync(moved<int>() + 50 * row, moved<int>() + ROW_LEN * row, 50 * sizeof(int), cudaMemcpyDefault, stream));
        }
        on_host->count = 50 * (len / ROW_LEN);
    };
    return with_values<int>([](int len) { return 50 * (len / ROW_LEN); }, ROW_LEN, job);
}

template <class T> Job<T> sort_segments(segments::Shape shape) {
    using segments::count, segments::offsets;
    return {Leaves::Written, RUN {
        CUB(DeviceSegmentedSort::StableSortKeys, input, output, len, count, offsets, offsets + 1)
    }, nullptr, segments::cut(shape)};
}

#define SET_JOB(name)                                                                                           \
    jobs[#name] = {Leaves::CountedOnHost, RUN {                                                                 \
        const T* middle = input + len / 2;                                                                      \
        on_host->count = thrust::name(policy(), input, middle, middle, input + len, output, Before{}) - output; \
    }};

template <class T, class... Types> constexpr bool is_one_of = (std::is_same_v<T, Types> || ...);

template <class T> void add_jobs(std::map<std::string, Job<T>>& jobs) {
    if constexpr (is_one_of<T, uint8_t, int16_t, unsigned, long long, float, __nv_bfloat16>) {
        jobs["sort"] = {Leaves::Written, RUN { CUB(DeviceRadixSort::SortKeys, input, output, len, 0, 8 * sizeof(T)) }};
        jobs["topk50"] = top_k<T, 0>();
    }
    if constexpr (is_one_of<T, uint8_t, unsigned, long long>) {
        jobs["sort_pairs"] = pairs<T, int>();
    }
    if constexpr (is_one_of<T, uint8_t, int, long long, Affine>) {
        jobs["sort_by"] = {Leaves::Written, RUN { CUB(DeviceMergeSort::StableSortKeysCopy, input, output, len, Before{}) }};
    }
    if constexpr (is_one_of<T, uint8_t, int, long long>) {
        jobs["merge"] = {Leaves::Written, RUN {
            CUB(DeviceMerge::MergeKeys, input, len / 2, input + len / 2, len / 2, output, Before{})
        }};
    }
    if constexpr (std::is_same_v<T, unsigned>) {
        jobs["sort_wide_pairs"] = pairs<T, Affine>();
        jobs["topk_1pct"] = top_k<T, 100>();
    }
    if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        jobs["row_topk50"] = row_top_k<T>();
    }
    if constexpr (std::is_same_v<T, int>) {
        SET_JOB(set_union)
        SET_JOB(set_intersection)
        SET_JOB(set_difference)
        jobs["segsort_len8"] = sort_segments<T>(segments::Eights);
        jobs["segsort_uniform"] = sort_segments<T>(segments::Uniform);
        jobs["segsort_len4096"] = jobs["segsort_len4096_ties"] = sort_segments<T>(segments::Pages);
        jobs["segsort_power_law"] = sort_segments<T>(segments::PowerLaw);
        jobs["segsort_4segs"] = sort_segments<T>(segments::Quarters);
    }
}

} // namespace sorting
