"""The constants that trade one cost for another, each with its reason.

None of them changes an unweighted result, unless it says so. Code reads them as `_tuning.NAME`
when it runs, so that tests can shrink them. Those that are compiled into a kernel stand beside it,
or in `_constants` if Python needs them too.
"""

from __future__ import annotations

# Threads and devices
# With fewer rows for each thread, waking it costs more than it saves.
ROWS_PER_THREAD = 100_000
# Likewise for a curve, which takes twice as long as an area.
CURVE_ROWS_PER_THREAD = 50_000
# Likewise for rows that carry a weight or their number through the sort.
PAYLOAD_ROWS_PER_THREAD = 75_000
# The devices on which tensors are counted. Others lack float64.
DEVICE_TYPES = {"cuda"}
# With fewer rows the host takes under a millisecond, about as long as launching a GPU's kernels.
DEVICE_ROWS = 100_000

# Scratch memory
# The C library keeps smaller arrays' pages by itself.
LEAST_SCRATCH_BYTES = 1 << 16
# Fewer rows than this touch too few pages to repay a lease.
LEAST_SCRATCH_ROWS = 16_384
# This much is kept for good. It serves any call on a few hundred thousand rows.
LASTING_SCRATCH_BYTES = 1 << 24
# Reusing a larger block checks the total that is kept. Smaller ones are reused too often for that.
WATCHED_SCRATCH_BYTES = 1 << 20
# No more than this is ever kept. It serves an area of 10M float64 scores.
MOST_SCRATCH_BYTES = 1 << 27
# What is not kept for good is freed after lying idle for one to two times this long. Faulting it in
# again then costs a few percent of the wait.
SCRATCH_IDLE_SECONDS = 1.0

# The engine for few rows
# It serves as many rows as the sorting network takes at once.
FEW_ROWS = 16_384

# The radix engine
# With fewer rows and one thread, planning buckets costs more than it saves.
PARTITION_ROWS = 150_000
# The network costs less for each row in shorter buckets, but each bucket needs samples and a block.
BUCKET_ROWS = 1024
# A cache line for each of this many buckets fits the first-level cache.
MOST_BUCKETS = 512
# Buckets then vary in size by a third, and hardly ever reach four times their mean.
SAMPLES_PER_BUCKET = 8
# One call of `partition` reads at most this many rows, so that Ctrl-C is heard within milliseconds.
CALL_ROWS = 1 << 21
# Input that needs converting, as strided input does, is copied this many rows at a time.
COPIED_ROWS = 1 << 17
# A chunk and its part of the table then fit the cache.
CHUNK_ROWS = 1 << 16
# Unweighted areas and curves take longer chunks, so that less time is spent under the GIL.
COUNTED_CHUNK_ROWS = 1 << 17
# Ranking keeps nothing for a chunk's rows. In longer chunks, threads would end at uneven times.
RANKED_CHUNK_ROWS = 1 << 18
# Each chunk costs some microseconds under the GIL, which would cap large input on many cores.
MOST_CHUNKS_PER_THREAD = 32
# Shorter buckets are seldom dense, and are cheap to sort.
DENSE_ROWS = 4096
# A larger histogram of a dense bucket would miss the second-level cache for most rows.
DENSE_BYTES = 1 << 20
# A sum of this many weights, and a chunk's sum of those sums, each round by under 1e-14.
WEIGHT_RUN = 256

# The histogram engine
# Clearing and reading the cells takes as long as sorting this many rows.
HISTOGRAM_ROWS = 20_000
# This keeps a cell's count within 32 bits, and Ctrl-C within a fraction of a second.
HISTOGRAM_PART_ROWS = 1 << 26

# Many problems at once
# From here a segment is worth a partition pass of its own.
LONG_SEGMENT = 200_000
# From here it keeps all the threads busy, and no other is counted beside it.
LONE_SEGMENT = 1_000_000
# Short segments share a call. In smaller batches, Python's steps hold up the threads.
SEGMENT_BATCH_ROWS = 1 << 17
# A matrix is summed, transposed or put through a softmax in bands that fit the second-level cache.
BAND_SCORES = 1 << 16
# Likewise for the tables that a micro average turns back into rows.
POOLING_ROWS = 1 << 16

# The wide shortcut
# Its vectors run across 32 columns at a time, and two threads need twice that.
WIDE_COLUMNS = 64
# With fewer rows, laying out the positives costs more than sorting all the scores.
WIDE_ROWS = 4000
# The most positives in a column. Each 32 add a pass over its scores.
WIDE_POSITIVES = 255
# Each positive costs array operations, which the rows that go unsorted must repay.
WIDE_ROWS_PER_POSITIVE = 64
# The share of the columns that must suit it, since the others are read twice.
WIDE_SHARE = 0.8

# The rows of a matrix as rankings
# In smaller bands Python's steps hold up the threads, and larger ones leave the cache.
RANKING_BAND_SCORES = 1 << 17
# Sorting a score takes about as long as comparing it with this many relevant ones.
COMPARISONS_PER_SCORE = 128
# With more relevant items in a row than this, it pays to select the row's top first.
NARROWED_RELEVANT = 32

# Input
# Enough to meet a column's common labels, and so to spare a pass over all of it.
HEAD_ROWS = 256
# From here, coding a column of text is quicker than comparing it.
CODED_TEXT_ROWS = 100
# From here, pandas and polars code their own text more quickly than it is coded as a list.
LIBRARY_TEXT_ROWS = 1000
# From here, reading a list through `marshal` repays its fixed cost.
PLAIN_LIST_ITEMS = 250
# Up to here, comparing a column with each code is quicker than one scattered write for each row.
FEW_CODES = 16

# Hard labels, and means over rows of probabilities
FEW_CLASSES = 256  # Up to here the whole confusion matrix stays in cache.
# Two columns of labels, widened to int64, then fit the second-level cache.
PAIR_BLOCK_ROWS = 1 << 16
# A block of probabilities has at most this many cells and rows. Its kernel then outweighs taking
# the GIL back, and its temporaries stay in cache.
LOSS_BLOCK_CELLS = 1 << 18
LOSS_BLOCK_ROWS = 1 << 16

# Functions of the counts
# Temporaries of this many rows stay in cache, and each step outweighs taking the GIL back.
TABLE_BLOCK_ROWS = 1 << 16
# Likewise for formulas that have a dozen temporaries.
SHORT_BLOCK_ROWS = 1 << 14
# An array operation on this many rows takes hardly longer than on one.
BISECTION_PROBES = 512
# The search for the best threshold starts from at most this many blocks of rows.
SEARCH_BLOCKS = 2048
# It cuts each block that might hold the best into this many.
SEARCH_FAN = 16

# Streams
# Rows wait until they take this much before they are counted. More would not fit the last-level
# cache.
PENDING_BYTES = 1 << 23
# Each append buffer is this many times the last. Making one costs as much as ten small batches, and
# its unused end is given back.
BUFFER_GROWTH = 8
# This many areas come straight from unsorted rows, each with a sort of its own. A table costs about
# two sorts, and then serves every area.
AREAS_FROM_ROWS = 2

# The speed of intervals. The first two decide which resamples a seed draws.
# The Poisson counts aim this many standard deviations short of their total. One resample in 15,000
# then overshoots, and has its batch drawn again.
SHORTFALL_DEVIATIONS = 4
# A batch of resamples with this many draws takes a millisecond, in which Python's share is small.
DRAW_ROWS = 1 << 20
# Their tables take 30 bytes a row, so fewer are made at a time.
RESAMPLED_TABLE_ROWS = 400_000
# A few models' influences for this many rows fit the second-level cache.
INFLUENCE_ROWS = 1 << 14
# A report's slices share the threads if they average this many rows.
THREADED_SLICE_ROWS = 20_000

# Dask
# A table is cut into, or summed from, this many. More make more tasks, and fewer move each row
# more often.
DASK_FAN = 8
# Up to this many blocks, each gets a score range, so that every thread of a small cluster has work.
DASK_RANGES = 64
# Past that, a range holds the scores of this many blocks. It must fit in a worker.
DASK_BLOCKS_PER_RANGE = 8
# Scores sampled for each range. This many make the ranges equal to within about a tenth.
DASK_SAMPLES = 256

# Spark
# An executor counts this many bytes of a partition's rows at a time, which bounds its memory.
SPARK_BLOCK_BYTES = 1 << 26
# A score range holds at most about this many rows. Merging them takes a few hundred MB.
SPARK_MOST_RANGE_ROWS = 4_000_000
# A small frame gets up to this many ranges, so that several cores have work.
SPARK_RANGES = 64
# Even so, a range has at least this many rows. With fewer, starting its task takes longest.
SPARK_LEAST_RANGE_ROWS = 500_000
# Rows sampled for each range. This many make the ranges equal to within about a tenth.
SPARK_SAMPLES = 256
# The partitions' counts are added in this many tasks, and then those sums in one.
SPARK_PARTIAL_SUMS = 32
