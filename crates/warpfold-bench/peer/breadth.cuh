// Element-wise jobs, queries, partitions and histograms, as in src/breadth.rs.

#include <cuda/iterator>
#include <thrust/count.h>
#include <thrust/extrema.h>
#include <thrust/partition.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>

namespace breadth {

enum Extra { Zeroes, Permutation, Rising, Squares };

constexpr int TABLE_LEN = 1 << 16;

template <class X> struct ExtraValue {
    Extra extra;
    size_t len;

    __device__ size_t shuffle(size_t x) const { return (x ^ x >> (__ffsll(len) - 1) / 2) * 0x9e3779b1 & (len - 1); }
    __device__ X operator()(size_t index) const {
        switch (extra) {
        case Permutation: return shuffle(shuffle(index));
        case Rising: return index * ((1 << 30) / len);
        case Squares: return index * index << 14;
        default: return 0;
        }
    }
};

template <class X> X* third() { return static_cast<X*>(third_buffer); }

// Gives a job a third buffer of `fixed_len` items, or as many as the input, which counts in its digest.
template <class X, class T> Job<T> with(int fixed_len, Extra extra, Job<T> job) {
    job.prepare = [=](int len) {
        size_t items = fixed_len ? fixed_len : len;
        thrust::tabulate(policy(), third<X>(), third<X>() + items, ExtraValue<X>{extra, items});
    };
    job.more_digest = [=](int len) { return digest_of(third<X>(), fixed_len ? fixed_len : len); };
    return job;
}

template <class T> Job<T> in_place(Job<T> job) {
    job.prepare = [](int) { CHECK(cudaMemcpyAsync(output_buffer, input_buffer, BUFFER_ITEMS * sizeof(T), cudaMemcpyDefault, stream)); };
    return job;
}

template <class F> auto computed(F function) { return cuda::make_transform_iterator(cuda::counting_iterator(0), function); }

template <class T> struct NotBelow {
    T limit;
    __device__ bool operator()(T x) const { return !(x < limit); }
};
template <class T> struct Differs {
    T value;
    __device__ bool operator()(T x) const { return x != value; }
};
template <class T> struct CountBelow {
    T limit;
    __device__ int operator()(T x) const { return x < limit; }
};
struct PairDiffers {
    template <class Pair> __device__ bool operator()(Pair pair) const { return cuda::std::get<0>(pair) != cuda::std::get<1>(pair); }
};
struct PairDescends {
    template <class Pair> __device__ bool operator()(Pair pair) const { return cuda::std::get<1>(pair) < cuda::std::get<0>(pair); }
};
template <class T> struct Subtract {
    __device__ T operator()(T item, T previous) const { return item - previous; }
};
template <class T> struct Ends {
    int least_index, greatest_index;
    T least, greatest;
};
template <class T> struct EndsAt {
    const T* items;
    __device__ Ends<T> operator()(int index) const { return {index, index, items[index], items[index]}; }
};
template <class T> struct JoinEnds {
    __device__ Ends<T> operator()(Ends<T> a, Ends<T> b) const {
        if (b.least < a.least || (b.least == a.least && b.least_index < a.least_index)) a.least = b.least, a.least_index = b.least_index;
        if (a.greatest < b.greatest || (b.greatest == a.greatest && b.greatest_index < a.greatest_index)) a.greatest = b.greatest, a.greatest_index = b.greatest_index;
        return a;
    }
};
struct ToFloat {
    template <class T> __device__ float operator()(T x) const { return x; }
};
// From 0 to 999, as `uniform` draws them from seed 1.
struct Draw {
    u64 state = mix(RandomSize{}.state + GAMMA);
    __device__ int operator()(int index) const {
        u64 bits = mix(state + GAMMA * (u64(index) + 1));
        while (bits * 1000 < (0 - u64{1000}) % 1000) bits = mix(bits + GAMMA);
        return __umul64hi(bits, 1000);
    }
};

template <class Input, class Output, class F> void transform(Input input, Output output, int len, F function) {
    CHECK(cub::DeviceTransform::Transform(input, output, len, function, stream));
}

template <int BINS> Job<int> even_histogram() {
    using T = int;
    return with<unsigned, T>(BINS, Zeroes, {Leaves::Nothing, RUN { CUB(DeviceHistogram::HistogramEven, input, third<unsigned>(), BINS + 1, 0, 1 << 30, len) }});
}

template <class T> void add_any_size(std::map<std::string, Job<T>>& jobs) {
    // Thrust's own forms of these wait for their result, and copy it back. The CUB calls behind them need not.
    jobs["count_if"] = {Leaves::Count, RUN { CUB(DeviceReduce::TransformReduce, input, &result->count, len, cuda::std::plus<>{}, CountBelow<T>{50}, 0) }};
    jobs["equal"] = {Leaves::NoneFound, RUN {
        CUB(DeviceFind::FindIf, thrust::make_zip_iterator(input, input + len / 2), &result->count, PairDiffers{}, len / 2)
    }, nullptr, nullptr, nullptr, [](int len) { return len / 2; }};
    jobs["is_sorted"] = {Leaves::NoneFound, RUN {
        CUB(DeviceFind::FindIf, thrust::make_zip_iterator(input, input + 1), &result->count, PairDescends{}, len - 1)
    }, nullptr, nullptr, nullptr, [](int len) { return len - 1; }};
    jobs["minmax"] = {Leaves::Ends, RUN {
        Ends<T> none{INT_MAX, INT_MAX, std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest()};
        CUB(DeviceReduce::Reduce, computed(EndsAt<T>{input}), result->as<Ends<T>>(), len, JoinEnds<T>{}, none)
    }};
    jobs["reverse"] = {Leaves::Written, RUN { thrust::reverse_copy(policy(), input, input + len, output); }};
    jobs["difference"] = {Leaves::Written, RUN { CUB(DeviceAdjacentDifference::SubtractLeftCopy, input, output, len, Subtract<T>{}) }};
    // DevicePartition::If leaves the rejects reversed. It is timed all the same, and the check uses a stable partition.
    jobs["partition50"] = with<T, T>(0, Zeroes, {Leaves::Counted, RUN { CUB(DevicePartition::If, input, output, &result->count, len, Below<T>{50}) }, RUN {
        CUB(DeviceSelect::If, input, third<T>(), &result->count, len, NotBelow<T>{50})
        CUB(DeviceSelect::If, input, output, &result->count, len, Below<T>{50})
    }});
}

inline void add_int(std::map<std::string, Job<int>>& jobs) {
    using T = int;
    jobs["any"] = {Leaves::AnyFound, RUN { CUB(DeviceFind::FindIf, input, &result->count, Equals<T>{100}, len) }};
    jobs["all"] = {Leaves::NoneFound, RUN { CUB(DeviceFind::FindIf, input, &result->count, NotBelow<T>{100}, len) }};
    jobs["mismatch"] = jobs["equal"];
    jobs["mismatch"].leaves = Leaves::Position;
    jobs["inner_product"] = jobs["sum_zip"];
    jobs["copy"] = {Leaves::Written, RUN { CHECK(cudaMemcpyAsync(output, input, len * sizeof(T), cudaMemcpyDeviceToDevice, stream)); }};
    jobs["replace"] = {Leaves::Written, RUN { transform(input, output, len, [] __device__(int x) { return x < 50 ? 0 : x; }); }};
    jobs["enumerate"] = {Leaves::Written, RUN {
        transform(cuda::std::make_tuple(cuda::counting_iterator(0), input), output, len, [] __device__(int index, int x) { return x ^ index; });
    }};
    jobs["step_by2"] = {Leaves::Written, RUN { transform(cuda::counting_iterator(0), output, len / 2, [=] __device__(int index) { return input[2 * index]; }); }};
    jobs["transform_zip"] = {Leaves::Written, RUN {
        transform(cuda::std::make_tuple(input, input + len / 2), output, len / 2, [] __device__(int a, int b) { return 3 * a + b; });
    }};
    jobs["unzip"] = {Leaves::Written, RUN {
        transform(cuda::std::make_tuple(input), cuda::std::make_tuple(output, output + len / 2), len / 2, [] __device__(int x) { return cuda::std::make_tuple(x / 10, x % 10); });
    }};
    jobs["uniform"] = {Leaves::Written, RUN { thrust::tabulate(policy(), output, output + len, Draw{}); }};
    jobs["transform_in_place"] = in_place<T>({Leaves::Written, RUN { transform(output, output, len, Twice<T>{}); }});
    jobs["reverse_in_place"] = in_place<T>({Leaves::Written, RUN { thrust::reverse(policy(), output, output + len); }});
    jobs["remove_none_in_place"] = in_place<T>({Leaves::Counted, RUN { CUB(DeviceSelect::If, output, &result->count, len, Differs<T>{100}) }});
    jobs["unique_in_place"] = in_place<T>({Leaves::CountedOnHost, RUN { on_host->count = thrust::unique(policy(), output, output + len) - output; }});
    jobs["partition_in_place"] = in_place<T>({Leaves::Written, RUN { thrust::stable_partition(policy(), output, output + len, Below<T>{50}); }});

    jobs["gather"] = with<unsigned, T>(0, Permutation, {Leaves::Written, RUN {
        transform(third<unsigned>(), output, len, [=] __device__(unsigned index) { return input[index]; });
    }});
    jobs["scatter"] = with<unsigned, T>(0, Permutation, {Leaves::Written, RUN { thrust::scatter(policy(), input, input + len, third<unsigned>(), output); }});
    jobs["scatter_add"] = with<int, T>(TABLE_LEN, Zeroes, {Leaves::Nothing, RUN {
        CHECK(cub::DeviceFor::Bulk(len / 2, [=, sums = third<int>()] __device__(int i) { atomicAdd(sums + unsigned(input[i]) % TABLE_LEN, input[len / 2 + i]); }, stream));
    }});
    jobs["for_each"] = with<unsigned, T>(TABLE_LEN, Zeroes, {Leaves::Nothing, RUN {
        CHECK(cub::DeviceFor::ForEachN(input, len, [greatest = third<unsigned>()] __device__(unsigned x) { atomicMax(greatest + x % TABLE_LEN, x); }, stream));
    }});
    jobs["lookup"] = with<int, T>(TABLE_LEN, Rising, {Leaves::Written, RUN {
        transform(input, output, len, [table = third<int>()] __device__(int x) { return table[x]; });
    }});
    jobs["lower_bound"] = with<int, T>(TABLE_LEN, Rising, {Leaves::Written, RUN {
        CUB(DeviceFind::LowerBound, third<int>(), TABLE_LEN, input, len, output, cuda::std::less<>{})
    }});
    jobs["upper_bound"] = with<int, T>(0, Rising, {Leaves::Written, RUN {
        CUB(DeviceFind::UpperBound, third<int>(), len, input, len, output, cuda::std::less<>{})
    }});

    jobs["histogram2"] = even_histogram<2>();
    jobs["histogram256"] = even_histogram<256>();
    jobs["histogram4096"] = even_histogram<4096>();
    jobs["histogram2m"] = even_histogram<1 << 21>();
    jobs["histogram_edges"] = with<int, T>(257 + 256, Squares, {Leaves::Nothing, RUN {
        CUB(DeviceHistogram::HistogramRange, input, third<int>() + 257, 257, third<int>(), len)
    }});
}

template <class T> void add_jobs(std::map<std::string, Job<T>>& jobs) {
    if constexpr (std::is_same_v<T, uint8_t> || std::is_same_v<T, int> || std::is_same_v<T, long long>) add_any_size(jobs);
    if constexpr (std::is_same_v<T, int>) add_int(jobs);
    if constexpr (std::is_same_v<T, uint8_t>) {
        jobs["histogram"] = with<unsigned, T>(256, Zeroes, {Leaves::Nothing, RUN { CUB(DeviceHistogram::HistogramEven, input, third<unsigned>(), 257, 0, 256, len) }});
    }
    if constexpr (std::is_same_v<T, float>) {
        jobs["histogram"] = with<unsigned, T>(128, Zeroes, {Leaves::Nothing, RUN { CUB(DeviceHistogram::HistogramEven, input, third<unsigned>(), 129, -64.f, 64.f, len) }});
    }
    if constexpr (is_half<T>) {
        jobs["sum"] = {Leaves::FloatTotal, RUN { CUB(DeviceReduce::TransformReduce, input, result->as<float>(), len, cuda::std::plus<>{}, ToFloat{}, 0.f) }};
    }
}

} // namespace breadth
