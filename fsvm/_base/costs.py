"""What things cost, which decides when each shortcut pays. No answer depends on these numbers.

The times are fits to timings of the operation alone, on one core of an x86-64 server.
The sizes are the best of a sweep over the problems in benchmarks/solvers.py.

A kernel's *cost* is the time that one of its values takes in float32, in nanoseconds. It is the sum
of the terms in the first section, and it decides on tiles, threads and caching.
"""

# ---- The cost of one kernel value, in nanoseconds ----

# The formula itself takes this long for each quantity, such as a distance, that it uses.
FORMULA = 1.2

# A dense dot product or Euclidean distance takes this long for each coordinate.
PRODUCT_TERM = 0.022

# A dot product of two sparse rows takes this long in all.
SPARSE_PRODUCT = 20

# A sum that is no matrix product, such as a Manhattan distance, takes this for each coordinate.
COORDINATE_TERM = 0.6

# Over sparse rows, such a sum takes this long for each column in which both rows have an entry.
SHARED_ENTRY = 24

# Comparing two records takes this long for each of their fields.
FIELD = 0.15

# Looking a value up in a precomputed matrix takes this long.
LOOKUP = 3

# Reading a value back from the row cache takes this long.
CACHED = 0.5

# Fetching values that are scattered over a large matrix in memory takes this long for each.
SCATTERED = 5.0

# A user's function of two dense blocks is assumed to take this long, beside its dot products.
BLOCK_FUNCTION = 2

# A user's function of any other two blocks is assumed to take this long.
OBJECT_FUNCTION = 50

# A value in float64 costs this many times as much as one in float32.
FLOAT64 = 3

# ---- Thresholds on that cost ----

# Rows are cached if their values cost more than this.
WORTH_CACHING = 6.0

# Values that cost more than this spend most of their time in a matrix product.
LONG_PRODUCT = 6.0

# Values that cost more than this come in small tiles, so that even a small matrix uses every core.
DEAR = 3000

# A vectorised measure states no higher cost than this, so that it is never taken for PYTHON_CALL.
DEAREST = 1e5

# This is a marker and not a time. It says that each value is a call of a Python function, which
# holds the GIL, so that threads cannot help.
PYTHON_CALL = 1e6

# ---- A product of features and a vector in float64, in nanoseconds ----

# The product takes this long for each entry of a dense matrix.
DENSE_TERM = 0.5

# The product takes this long for each entry that a sparse matrix stores.
SPARSE_TERM = 1.2

# When the rows are split into bands, adding up one more band's result takes this for each column.
BAND_COLUMN = 12

# ---- Amounts of work, in nanoseconds ----

# One pivot in a batch of binary subproblems takes this long for each point of each subproblem.
BATCHED_PIVOT = 10

# Its calls of numpy take this long, however many problems share them.
BATCHED_CALLS = 40_000

# A batch converts the price of a Newton move, which is in pivots, at this rate.
MOVE_PRICE_UNIT = 10_000

# A small problem that needs Newton moves takes about this long alone, and this long for each point.
SOLVE_ALONE = 1_500_000
SOLVE_ALONE_PER_POINT = 8_000

# A band of features must hold this much work to repay the call that multiplies it.
WORTH_A_BAND = 3e5

# A block of kernel values is split among threads only if it takes more work than this.
WORTH_TILING = 3e5

# One more thread is started for each amount of work of this size.
WORTH_A_THREAD = 4e5

# ---- Moving f free coefficients among n at once, in pivots of about 15 µs each ----

# Every such move costs this many pivots, whatever its size.
MOVE_OVERHEAD = 15

# A move by conjugate gradients costs f·n divided by this.
SWEEP_VALUES_PER_PIVOT = 4000

# An exact Newton move costs f² divided by this, to gather its linear system.
NEWTON_SQUARES_PER_PIVOT = 850

# An exact Newton move also costs f³ divided by this, to solve that system.
NEWTON_CUBES_PER_PIVOT = 200e3

# ---- Numbers of points, or of variables ----

# With no more points than this, float32 saves less time than it takes to check its accuracy.
ALWAYS_FLOAT64 = 400

# With no more points than this, the whole kernel matrix is cheap to compute and to hold.
SMALL = 1200

# Two classes with no more points than this each are solved sooner in a batch of subproblems.
SMALL_CLASS = 250

# Subproblems are batched only if at least this many classes are small.
CLASSES_WORTH_A_BATCH = 6

# Fewer problems than this are solved sooner one by one.
WORTH_A_BATCH = 3

# The kernel matrix that batches read from has at most this many rows, if `cache_mb` allows. Smaller
# blocks compute many values twice, and make more batches.
BATCH_ROWS = 6000

# A batch has about this many cells. A smaller one spends more on numpy's calls, and a larger one
# spends more on memory.
BATCH_CELLS = 2**17

# With no more points than this, fits that share the whole matrix of wide sparse features are
# quicker than a descent through the features for each. A single fit does not repay the matrix.
WIDE_ROWS = 6000

# With more points than this for each dense feature, a descent through the features beats pivots.
ROWS_PER_FEATURE = 3

# With fewer points than this, a warm start takes longer than the pivots that it saves.
WORTH_A_WARM_START = 100

# With fewer points than this, looking for repeated points takes longer than it saves.
WORTH_A_DUPLICATE_SEARCH = 2000

# With fewer points than this, working sets on them all are as quick as a pool near the margin.
WORTH_A_POOL = 5000

# A pool has at most this many points. With more, each round on it would be slow.
LARGEST_POOL = 20_000

# If memory cannot hold the matrix of this many points, a pool computes its values again instead.
SMALLEST_HELD_POOL = 1200

# With more points than this, most of the time goes to those outside the pool. Holding the pool's
# matrix then saves too little to be worth its memory, unless the values are worth caching too.
WORTH_HOLDING_CHEAP_VALUES = 50_000

# A pool takes in the points in chunks. They double from the first size up to the second.
FIRST_CHUNK = 400
LARGEST_CHUNK = 12_000

# With fewer points than this, a product from one triangle of their matrix saves too little.
WORTH_A_TRIANGLE = 700

# The first working set has this many variables.
WORKING_SET = 384

# A Newton step through the features is found exactly if its linear system has at most this many
# unknowns. With more, it is found by conjugate gradients.
MOST_UNKNOWNS = 1500

# That limit is lower if forming the system takes a product of sparse matrices.
MOST_SPARSE_UNKNOWNS = 400

# With more free coefficients than this, one exact Newton move takes over a second.
MOST_FREE = 2048

# ---- Tiles of kernel values ----

# A tile has at most this many rows.
TILE_ROWS = 512

# A square tile of cheap values has this many rows.
CHEAP_SQUARE = 352

# A tile has about this many values, so that with its temporaries it fits the processor's cache.
TILE_VALUES = 2**17

# The width that a tile aims for lies between these two numbers of columns.
TILE_COLUMNS = 256, 8192

# ---- Shares of a matrix ----

# Copying out less than this share of the rows is quicker than a product with all of them.
WORTH_A_COPY = 1 / 4

# With this share of non-zeros, a sparse matrix times another's transpose is quicker made dense.
DENSE_ENOUGH = 1 / 32

# The product Fᵀ·F of sparse features is quicker made dense only from this share of non-zeros.
DENSE_FOR_PRODUCTS = 1 / 12
