"""LIBSVM's data files and model files.

data.py and model_reading.py show the two formats, whose rows parsing.py reads. names.py translates
tasks and kernels, and layout.py the order and signs of a model's numbers.

Terms:
    entry: An `index:value` in a row. A column that has no entry holds 0.
    leading numbers: Those before a row's entries: its label, or a support vector's coefficients.
    code: A class's position among the sorted labels, from 0, by which fsvm knows it.
    rank: A class's position in the file's `label` line, from 0. `order` has the code of each rank.
    pair, part: The SVM for two of the classes. LIBSVM lists its pairs by rank, and fsvm its parts
        by code.
    sign: −1 if a pair and its part take opposite classes as positive, and otherwise 1.
    rho: The negated bias.
    CARRIED: The precomputed kernel, for which each point carries its own kernel values.
"""
