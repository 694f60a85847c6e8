"""Every constant that trades one cost for another, with its reason. None of them changes an unweighted result.

Python code reads them as `_tuning.NAME` when it runs, so tests can shrink them. Kernels fix theirs when they compile.
"""

# Whether to compile
COMPILE_ROWS = 500_000  # Array operations take 50 to 100 ms here, so a few more calls would use up the patience anyway.
PATIENCE_SECONDS = 0.2  # An operation that has taken this long in array operations is in a loop, or a benchmark.

# Threads and devices
ROWS_PER_THREAD = 100_000  # With fewer, waking a thread costs more than it saves.
DEVICE_TYPES = {"cuda"}  # Others lack float64.
DEVICE_ROWS = 100_000  # Below this the host takes under a millisecond, about what launching a device's kernels should.

# The radix engine: buckets
SMALL = 150_000  # Up to here, planning buckets costs more than it saves.
BUCKET_ROWS = 1024  # The network costs less a row in shorter buckets, but each bucket needs samples and a block.
MOST_BUCKETS = 512  # A cache line for each then fits the first-level cache.
SAMPLES_PER_BUCKET = 8  # Sizes then vary by a third, and all but never reach four times their mean.
CELLS_PER_BUCKET = 16  # Enough where scores are several times as dense as their mean. Cells must number under 2**16.
CROWD_SHARE = 32  # A cell with over this fraction of the rows is worth another ruler, which every row pays for.
MOST_RULERS = 10  # Each costs up to 0.4 ns a row, and a split about 3.
DEAL_BATCH = 64  # Vector and scalar loops take turns this often, so that prefetches arrive behind the scalar ones.
DEAL_AHEAD = 256  # Input is requested this many rows early: about the latency of main memory.
DEAL_LABELS = 512  # Labels are read this many at a time, which hides the cost of the call.
DEAL_BLOCK = 256  # Taking a new block is a mispredicted branch, and each bucket leaves half a block unused.
CALL_ROWS = 1 << 17  # Strided and byte-swapped input is converted this much at a time, and Ctrl-C is heard.
CHUNK_ROWS = 1 << 16  # A chunk and its counts then fit the second-level cache.
MOST_CHUNKS = 64  # Each costs some microseconds under the GIL, which would cap large input on many cores.

# The radix engine: within a bucket
TINY = 8  # Up to here insertion beats padding a block for the network.
LEAF = 8192  # The network's longest range, 32 KiB. Its cost a row grows with the square of the logarithm.
PIECE = 256  # A split aims at this size, where the network is near its cheapest a row.
FANOUT = 512  # A split writes to this many places at once, whose cache lines fit the first-level cache.
RANK_BATCH = 2048  # Sums of positions within a batch fit 32 bits, which doubles a vector's lanes.
LONG_TIE = 12  # Each row of the longest tie costs a vector pass, and this many cost as much as a scalar one.
DENSE_ROWS = 4096  # Shorter buckets are seldom dense, and are cheap to sort.
DENSE_BYTES = 1 << 20  # A larger histogram would miss the second-level cache for most rows.
KEYS_PER_ROW = 32  # With more possible keys than this for each row, reading a histogram costs more than a sort.
WEIGHT_RUN = 256  # Sums of this many weights, and a chunk's sum of those sums, each round by under 1e-14.

# The engine for few rows
FEW_ROWS = LEAF  # It cannot split.

# The histogram engine
HISTOGRAM_ROWS = 20_000  # Clearing and reading the cells takes as long as sorting this many rows.
HISTOGRAM_PART_ROWS = 1 << 26  # Keeps a cell's count within 32 bits, and Ctrl-C within a fraction of a second.

# Many problems at once
LONG_SEGMENT = 200_000  # From here a segment is worth all threads. Shorter ones get one each.
SEGMENT_BATCH_ROWS = 1 << 17  # Short segments share a call. In smaller batches, Python's steps hold up the threads.
GATHER_AHEAD = 24  # A row's place in its group is requested this many rows early: about one miss of the cache.
BAND_SCORES = 1 << 16  # A matrix is summed, or put through a softmax, in bands that fit the second-level cache.
POOLING_ROWS = 1 << 16  # Likewise for the tables that a micro average turns back into rows.
NARROW_COLUMNS = 32  # NumPy is slow along rows this short, so their softmax runs down the columns.
WIDE_COLUMNS = 64  # The wide engine's vectors run across 32 columns at a time, and two threads need twice that.
WIDE_ROWS = 4000  # With fewer, laying out a tile's positives costs more than sorting all its scores.
WIDE_POSITIVES = 255  # In a column. Each 32 add a pass over its scores.
WIDE_ROWS_PER_POSITIVE = 64  # Each positive costs array operations, which the rows that go unsorted must repay.
WIDE_SHARE = 0.8  # Of the columns that must suit it, since the others are read twice.

# Input
HEAD_ROWS = 256  # Enough to meet a column's common labels, and so to spare a pass over all of it.
FEW_CODES = 16  # Up to here, comparing a column with each code is quicker than one scattered write for each row.

# Hard labels, and means over rows of probabilities
FEW_CLASSES = 256  # Up to here the whole confusion matrix stays in cache.
PAIR_BLOCK_ROWS = 1 << 16  # Two columns of labels, widened to int64, then fit the second-level cache.
LOSS_BLOCK_CELLS = 1 << 17  # Temporaries stay in cache, and each step outweighs taking the GIL back.

# Functions of the counts
TABLE_BLOCK_ROWS = 1 << 16  # Temporaries of this many rows stay in cache, and each step outweighs taking the GIL back.
BISECTION_PROBES = 512  # An array operation on this many rows takes hardly longer than on one.
SEARCH_BLOCKS = 2048  # The search for the best threshold starts from at most this many blocks of rows,
SEARCH_FAN = 16  # and cuts those that might hold it into this many.

# Streams
BUFFER_BYTES = 1 << 23  # Rows wait at least this long to be counted. More would fall out of the last-level cache.
TRAY_GROWTH = 8  # Each tray costs as much as ten small batches, and its unused end is given back.
AREAS_FROM_ROWS = 2  # Each sorts the rows anew. A table costs about two sorts, and then serves every area.

# The speed of intervals. The first two decide which resamples a seed draws.
SHORTFALL_DEVIATIONS = 4  # Poisson totals aim this far short, so one resample in 15,000 has its batch drawn again.
DRAW_ROWS = 1 << 20  # A batch of resamples takes a millisecond, in which Python's share is small.
RESAMPLED_TABLE_ROWS = 400_000  # Their tables take 30 bytes a row, so fewer are made at a time.
DRAWS_PER_SORTED_ROW = 16  # So a bootstrap compiles from 8M drawn rows, for which array operations take 0.1 to 0.7 s.
VARIANCE_ROWS = 1 << 13  # DeLong's variance reads a table in stretches, whose temporaries fit the second-level cache.

# Intervals. These do change results: `python -m bench.coverage` shows how.
FEW_UNITS = 30  # From here, ignoring the error of the variance itself costs under one point of coverage.
ROOM_IN_ERRORS = 3.5  # An estimate this many standard errors from 0 and 1 is nearly normal, like a count of 12.
FEW_MISRANKED = 5  # The usual least count for a normal approximation.
PADDING = 0.5  # The weight of a made-up row, as in Jeffreys' prior for a proportion.
BIAS_STEPS = 4  # Two would undo a constant bias, but resamples show only part of a maximum's: 3 leaves KS at 92%.
PRIOR_MISRANKED = 4  # With this many misranked units, the data and the worst case have an equal say on clusters.

# Dask
DASK_FAN = 8  # A table is cut into, or summed from, so many. More make more tasks, and fewer move each row more often.
DASK_RANGES = 64  # Up to here each block gets a score range, so that every thread of a small cluster has work.
DASK_BLOCKS_PER_RANGE = 8  # Past that a range holds this many blocks' scores: it must fit in a worker.
DASK_SAMPLES = 256  # Scores sampled for each range, which makes ranges equal to within about a tenth.
