// Jobs on segments and on runs of keys. Their shapes and digests follow the formulas of src/segments.rs.

#include <cub/device/device_segmented_scan.cuh>
#include <cuda/iterator>
#include <thrust/for_each.h>

namespace segments {

enum Shape { Ones, Eights, Pages, Quarters, Uniform, PowerLaw, MostlyEmpty, Giant };

// CUB gives an index and an item as one type of pair by offsets, and as another by rows.
using Element = cub::KeyValuePair<int, int>;
using RowElement = cuda::std::pair<int, int>;

// What jobs read and write beside their input and output.
int *offsets, *sizes, *keys, *first_keys;
Element* elements;
int count;

__device__ unsigned random_at(size_t index) {
    u64 mixed = (index + 1) * 0xa076'1d64'78bd'642f;
    return (mixed ^ mixed >> 32) * 0xd6e8'feb8'6659'fd93 >> 32;
}

struct Size {
    Shape shape;
    int len;

    __device__ int operator()(int index) const {
        unsigned random = random_at(index);
        if (index + 1 >= len) return len;
        switch (shape) {
        case Ones: return 1;
        case Eights: return 8;
        case Pages: return 4096;
        case Quarters: return len / 4;
        case Uniform: return RandomSize{}(index);
        case PowerLaw: return (1 << 24) / (random % (1 << 24) + 1);
        case MostlyEmpty: return random % 16 ? 0 : random / 16 % 41;
        default: return index == len / 16 ? len / 2 : 1 + random % 3;
        }
    }
};
struct AddUpTo {
    int limit;
    __device__ int operator()(int a, int b) const { return min(a + b, limit); }
};
struct StartsRun {
    unsigned mean;
    __device__ int operator()(int index) const { return random_at(index) % mean == 0; }
};
struct Times {
    int factor, term;
    __host__ __device__ int operator()(int index) const { return index * factor + term; }
};
struct IndexIfZero {
    const int* items;
    __device__ int operator()(int index) const { return items[index] == 0 ? index : INT_MAX; }
};
struct WriteRank {
    const int* offsets;
    int* output;
    __device__ void operator()(int index, int segment) const { output[index] = 31 * segment + index - offsets[segment]; }
};
struct WriteItem {
    const int* items;
    int* output;
    __device__ void operator()(int index, int segment) const { output[index] = items[segment]; }
};

template <class F> auto computed(F function) { return cuda::make_transform_iterator(cuda::counting_iterator(0), function); }

template <class F> void for_each(int len, F function) { thrust::for_each_n(policy(), cuda::counting_iterator(0), len, function); }

void allocate() {
    if (offsets) return;
    for (int** buffer : {&offsets, &sizes, &keys, &first_keys}) CHECK(cudaMalloc(buffer, BUFFER_ITEMS * sizeof(int)));
    CHECK(cudaMalloc(&elements, BUFFER_ITEMS * sizeof(Element)));
}

std::function<void(int)> cut(Shape shape) {
    return [=](int len) {
        allocate();
        CUB(DeviceScan::ExclusiveScan, computed(Size{shape, len}), offsets, AddUpTo{len}, 0, len + 1)
        count = thrust::find_if(policy(), offsets, offsets + len + 1, Reaches{unsigned(len)}) - offsets;
        for_each(count, [offsets = offsets, sizes = sizes] __device__(int i) { sizes[i] = offsets[i + 1] - offsets[i]; });
    };
}

std::function<void(int)> runs_of_about(unsigned mean) {
    return [=](int) {
        allocate();
        CUB(DeviceScan::InclusiveSum, computed(StartsRun{mean}), keys, int(BUFFER_ITEMS))
    };
}

// The keys take turns with the input, so that they are not in the cache either.
template <class T> const int* keys_of(const T* input) { return keys + (input - static_cast<const T*>(input_buffer)); }

// The merge path wins on large inputs, but takes a second launch.
template <class Write> void find_segments(const int* ends, int len, Write write) {
    auto output = cuda::tabulate_output_iterator(write, 0);
    if (len > 1 << 20) {
        CUB(DeviceFind::UpperBoundSortedValues, ends, count, cuda::counting_iterator(0), len, output, cuda::std::less<>{})
    } else {
        CUB(DeviceFind::UpperBound, ends, count, cuda::counting_iterator(0), len, output, cuda::std::less<>{})
    }
}

// For the digest, these fold all that a job gives into its output.

template <class T> void fold_keys(T* output, Small* result) {
    CHECK(cudaStreamSynchronize(stream));
    for_each(result->count, [output, keys = first_keys] __device__(int i) { output[i] += 31 * keys[i]; });
}

void fold_elements(int* output, Small*) {
    for_each(on_host->count, [output, all = elements] __device__(int i) { output[i] = 31 * all[i].key + all[i].value; });
}

void fold_positions(int* output, Small*) {
    for_each(count, [output, offsets = offsets] __device__(int i) { output[i] = output[i] == INT_MAX ? -1 : output[i] - offsets[i]; });
}

template <class T> Job<T> folded(Job<T> job, void (*fold)(T*, Small*)) {
    job.reference = [run = job.run, fold](const T* input, T* output, int len, Small* result) {
        run(input, output, len, result);
        fold(output, result);
    };
    return job;
}

template <class T> Job<T> sum(Shape shape) {
    return {Leaves::CountedOnHost, RUN {
        CUB(DeviceSegmentedReduce::Sum, input, output, on_host->count = count, offsets, offsets + 1)
    }, nullptr, cut(shape)};
}

template <class T> Job<T> reduce_by_key(unsigned mean) {
    return folded<T>({Leaves::Counted, RUN {
        CUB(DeviceReduce::ReduceByKey, keys_of(input), first_keys, input, output, &result->count, cuda::std::plus<T>{}, len)
    }, nullptr, runs_of_about(mean)}, fold_keys<T>);
}

template <class T, int COLUMNS> Job<T> row_sum() {
    return {Leaves::CountedOnHost, RUN { CUB(DeviceSegmentedReduce::Sum, input, output, on_host->count = len / COLUMNS, COLUMNS) }};
}

template <class T> Job<T> scan(Shape shape) {
    return {Leaves::Written, RUN {
        CUB(DeviceSegmentedScan::InclusiveSegmentedSum, input, output, offsets, offsets + 1, cuda::std::int64_t{count})
    }, nullptr, cut(shape)};
}

template <class T> std::map<std::string, Job<T>> jobs() {
    std::map<std::string, Job<T>> jobs;
    if constexpr (std::is_same_v<T, uint8_t> || std::is_same_v<T, int> || std::is_same_v<T, long long>) {
        jobs["segsum_len8"] = sum<T>(Eights);
        jobs["reduce_by_key"] = reduce_by_key<T>(16);
    }
    if constexpr (std::is_same_v<T, int>) {
        jobs["segsum_len1"] = sum<T>(Ones);
        jobs["segsum_len4096"] = sum<T>(Pages);
        jobs["segsum_4segs"] = sum<T>(Quarters);
        jobs["segsum_uniform"] = sum<T>(Uniform);
        jobs["segsum_power_law"] = sum<T>(PowerLaw);
        jobs["segsum_mostly_empty"] = sum<T>(MostlyEmpty);
        jobs["segsum_giant"] = sum<T>(Giant);
        jobs["rowsum_len8"] = row_sum<T, 8>();
        jobs["rowsum_len1024"] = row_sum<T, 1024>();
        jobs["rowsum_pitched"] = {Leaves::CountedOnHost, RUN {
            CUB(DeviceSegmentedReduce::Sum, input, output, on_host->count = len / 128, computed(Times{128, 0}), computed(Times{128, 100}))
        }};
        jobs["segargmax_uniform"] = folded<T>({Leaves::CountedOnHost, RUN {
            CUB(DeviceSegmentedReduce::ArgMax, input, elements, on_host->count = count, offsets, offsets + 1)
        }, nullptr, cut(Uniform)}, fold_elements);
        jobs["rowargmax_len1024"] = folded<T>({Leaves::CountedOnHost, RUN {
            CUB(DeviceSegmentedReduce::ArgMax, input, reinterpret_cast<RowElement*>(elements), on_host->count = len / 1024, 1024)
        }, nullptr, [](int) { allocate(); }}, fold_elements);
        jobs["segfind_uniform"] = folded<T>({Leaves::CountedOnHost, RUN {
            CUB(DeviceSegmentedReduce::Min, computed(IndexIfZero{input}), output, on_host->count = count, offsets, offsets + 1)
        }, nullptr, cut(Uniform)}, fold_positions);
        jobs["segscan_uniform"] = scan<T>(Uniform);
        jobs["segscan_len4096"] = scan<T>(Pages);
        jobs["segscan_4segs"] = scan<T>(Quarters);
        jobs["reduce_by_key_len1"] = reduce_by_key<T>(1);
        jobs["reduce_by_key_long"] = reduce_by_key<T>(100'000);
        jobs["unique_by_key"] = folded<T>({Leaves::Counted, RUN {
            CUB(DeviceSelect::UniqueByKey, keys_of(input), input, first_keys, output, &result->count, len)
        }, nullptr, runs_of_about(16)}, fold_keys<T>);
        jobs["scan_by_key"] = {Leaves::Written, RUN {
            CUB(DeviceScan::InclusiveSumByKey, keys_of(input), input, output, len, cuda::std::equal_to<>{})
        }, nullptr, runs_of_about(16)};
        jobs["run_length_encode"] = folded<T>({Leaves::Counted, RUN {
            CUB(DeviceRunLengthEncode::Encode, keys_of(input), first_keys, output, &result->count, len)
        }, nullptr, runs_of_about(16)}, fold_keys<T>);
        jobs["run_length_decode"] = {Leaves::Written, RUN {
            CUB(DeviceScan::InclusiveSum, sizes, first_keys, count)
            find_segments(first_keys, len, WriteItem{input, output});
        }, nullptr, cut(Uniform)};
        jobs["expand"] = {Leaves::Written, RUN { find_segments(offsets + 1, len, WriteRank{offsets, output}); }, nullptr, cut(Uniform)};
    }
    return jobs;
}

} // namespace segments
