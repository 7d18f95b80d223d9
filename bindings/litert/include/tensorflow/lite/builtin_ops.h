/* The codes of the schema's operators. */
#ifndef PLAIT_LITERT_BUILTIN_OPS_H
#define PLAIT_LITERT_BUILTIN_OPS_H

/* X(the name in C, the name in the schema), in the order of the codes. */
// clang-format off
#define TFL_BUILTIN_OPS(X) \
    X(Add, ADD) X(AveragePool2d, AVERAGE_POOL_2D) X(Concatenation, CONCATENATION) \
    X(Conv2d, CONV_2D) X(DepthwiseConv2d, DEPTHWISE_CONV_2D) X(DepthToSpace, DEPTH_TO_SPACE) \
    X(Dequantize, DEQUANTIZE) X(EmbeddingLookup, EMBEDDING_LOOKUP) X(Floor, FLOOR) \
    X(FullyConnected, FULLY_CONNECTED) X(HashtableLookup, HASHTABLE_LOOKUP) \
    X(L2Normalization, L2_NORMALIZATION) X(L2Pool2d, L2_POOL_2D) \
    X(LocalResponseNormalization, LOCAL_RESPONSE_NORMALIZATION) X(Logistic, LOGISTIC) \
    X(LshProjection, LSH_PROJECTION) X(Lstm, LSTM) X(MaxPool2d, MAX_POOL_2D) X(Mul, MUL) \
    X(Relu, RELU) X(ReluN1To1, RELU_N1_TO_1) X(Relu6, RELU6) X(Reshape, RESHAPE) \
    X(ResizeBilinear, RESIZE_BILINEAR) X(Rnn, RNN) X(Softmax, SOFTMAX) \
    X(SpaceToDepth, SPACE_TO_DEPTH) X(Svdf, SVDF) X(Tanh, TANH) \
    X(ConcatEmbeddings, CONCAT_EMBEDDINGS) X(SkipGram, SKIP_GRAM) X(Call, CALL) X(Custom, CUSTOM) \
    X(EmbeddingLookupSparse, EMBEDDING_LOOKUP_SPARSE) X(Pad, PAD) \
    X(UnidirectionalSequenceRnn, UNIDIRECTIONAL_SEQUENCE_RNN) X(Gather, GATHER) \
    X(BatchToSpaceNd, BATCH_TO_SPACE_ND) X(SpaceToBatchNd, SPACE_TO_BATCH_ND) \
    X(Transpose, TRANSPOSE) X(Mean, MEAN) X(Sub, SUB) X(Div, DIV) X(Squeeze, SQUEEZE) \
    X(UnidirectionalSequenceLstm, UNIDIRECTIONAL_SEQUENCE_LSTM) X(StridedSlice, STRIDED_SLICE) \
    X(BidirectionalSequenceRnn, BIDIRECTIONAL_SEQUENCE_RNN) X(Exp, EXP) X(TopkV2, TOPK_V2) \
    X(Split, SPLIT) X(LogSoftmax, LOG_SOFTMAX) X(Delegate, DELEGATE) \
    X(BidirectionalSequenceLstm, BIDIRECTIONAL_SEQUENCE_LSTM) X(Cast, CAST) X(Prelu, PRELU) \
    X(Maximum, MAXIMUM) X(ArgMax, ARG_MAX) X(Minimum, MINIMUM) X(Less, LESS) X(Neg, NEG) \
    X(Padv2, PADV2) X(Greater, GREATER) X(GreaterEqual, GREATER_EQUAL) X(LessEqual, LESS_EQUAL) \
    X(Select, SELECT) X(Slice, SLICE) X(Sin, SIN) X(TransposeConv, TRANSPOSE_CONV) \
    X(SparseToDense, SPARSE_TO_DENSE) X(Tile, TILE) X(ExpandDims, EXPAND_DIMS) X(Equal, EQUAL) \
    X(NotEqual, NOT_EQUAL) X(Log, LOG) X(Sum, SUM) X(Sqrt, SQRT) X(Rsqrt, RSQRT) X(Shape, SHAPE) \
    X(Pow, POW) X(ArgMin, ARG_MIN) X(FakeQuant, FAKE_QUANT) X(ReduceProd, REDUCE_PROD) \
    X(ReduceMax, REDUCE_MAX) X(Pack, PACK) X(LogicalOr, LOGICAL_OR) X(OneHot, ONE_HOT) \
    X(LogicalAnd, LOGICAL_AND) X(LogicalNot, LOGICAL_NOT) X(Unpack, UNPACK) \
    X(ReduceMin, REDUCE_MIN) X(FloorDiv, FLOOR_DIV) X(ReduceAny, REDUCE_ANY) X(Square, SQUARE) \
    X(ZerosLike, ZEROS_LIKE) X(Fill, FILL) X(FloorMod, FLOOR_MOD) X(Range, RANGE) \
    X(ResizeNearestNeighbor, RESIZE_NEAREST_NEIGHBOR) X(LeakyRelu, LEAKY_RELU) \
    X(SquaredDifference, SQUARED_DIFFERENCE) X(MirrorPad, MIRROR_PAD) X(Abs, ABS) \
    X(SplitV, SPLIT_V) X(Unique, UNIQUE) X(Ceil, CEIL) X(ReverseV2, REVERSE_V2) X(AddN, ADD_N) \
    X(GatherNd, GATHER_ND) X(Cos, COS) X(Where, WHERE) X(Rank, RANK) X(Elu, ELU) \
    X(ReverseSequence, REVERSE_SEQUENCE) X(MatrixDiag, MATRIX_DIAG) X(Quantize, QUANTIZE) \
    X(MatrixSetDiag, MATRIX_SET_DIAG) X(Round, ROUND) X(HardSwish, HARD_SWISH) X(If, IF) \
    X(While, WHILE) X(NonMaxSuppressionV4, NON_MAX_SUPPRESSION_V4) \
    X(NonMaxSuppressionV5, NON_MAX_SUPPRESSION_V5) X(ScatterNd, SCATTER_ND) \
    X(SelectV2, SELECT_V2) X(Densify, DENSIFY) X(SegmentSum, SEGMENT_SUM) \
    X(BatchMatmul, BATCH_MATMUL) \
    X(PlaceholderForGreaterOpCodes, PLACEHOLDER_FOR_GREATER_OP_CODES) X(Cumsum, CUMSUM) \
    X(CallOnce, CALL_ONCE) X(BroadcastTo, BROADCAST_TO) X(Rfft2d, RFFT2D) X(Conv3d, CONV_3D) \
    X(Imag, IMAG) X(Real, REAL) X(ComplexAbs, COMPLEX_ABS) X(Hashtable, HASHTABLE) \
    X(HashtableFind, HASHTABLE_FIND) X(HashtableImport, HASHTABLE_IMPORT) \
    X(HashtableSize, HASHTABLE_SIZE) X(ReduceAll, REDUCE_ALL) \
    X(Conv3dTranspose, CONV_3D_TRANSPOSE) X(VarHandle, VAR_HANDLE) X(ReadVariable, READ_VARIABLE) \
    X(AssignVariable, ASSIGN_VARIABLE) X(BroadcastArgs, BROADCAST_ARGS) \
    X(RandomStandardNormal, RANDOM_STANDARD_NORMAL) X(Bucketize, BUCKETIZE) \
    X(RandomUniform, RANDOM_UNIFORM) X(Multinomial, MULTINOMIAL) X(Gelu, GELU) \
    X(DynamicUpdateSlice, DYNAMIC_UPDATE_SLICE) X(Relu0To1, RELU_0_TO_1) \
    X(UnsortedSegmentProd, UNSORTED_SEGMENT_PROD) X(UnsortedSegmentMax, UNSORTED_SEGMENT_MAX) \
    X(UnsortedSegmentSum, UNSORTED_SEGMENT_SUM) X(Atan2, ATAN2) \
    X(UnsortedSegmentMin, UNSORTED_SEGMENT_MIN) X(Sign, SIGN) X(Bitcast, BITCAST) \
    X(BitwiseXor, BITWISE_XOR) X(RightShift, RIGHT_SHIFT) \
    X(StablehloLogistic, STABLEHLO_LOGISTIC) X(StablehloAdd, STABLEHLO_ADD) \
    X(StablehloDivide, STABLEHLO_DIVIDE) X(StablehloMultiply, STABLEHLO_MULTIPLY) \
    X(StablehloMaximum, STABLEHLO_MAXIMUM) X(StablehloReshape, STABLEHLO_RESHAPE) \
    X(StablehloClamp, STABLEHLO_CLAMP) X(StablehloConcatenate, STABLEHLO_CONCATENATE) \
    X(StablehloBroadcastInDim, STABLEHLO_BROADCAST_IN_DIM) \
    X(StablehloConvolution, STABLEHLO_CONVOLUTION) X(StablehloSlice, STABLEHLO_SLICE) \
    X(StablehloCustomCall, STABLEHLO_CUSTOM_CALL) X(StablehloReduce, STABLEHLO_REDUCE) \
    X(StablehloAbs, STABLEHLO_ABS) X(StablehloAnd, STABLEHLO_AND) \
    X(StablehloCosine, STABLEHLO_COSINE) X(StablehloExponential, STABLEHLO_EXPONENTIAL) \
    X(StablehloFloor, STABLEHLO_FLOOR) X(StablehloLog, STABLEHLO_LOG) \
    X(StablehloMinimum, STABLEHLO_MINIMUM) X(StablehloNegate, STABLEHLO_NEGATE) \
    X(StablehloOr, STABLEHLO_OR) X(StablehloPower, STABLEHLO_POWER) \
    X(StablehloRemainder, STABLEHLO_REMAINDER) X(StablehloRsqrt, STABLEHLO_RSQRT) \
    X(StablehloSelect, STABLEHLO_SELECT) X(StablehloSubtract, STABLEHLO_SUBTRACT) \
    X(StablehloTanh, STABLEHLO_TANH) X(StablehloScatter, STABLEHLO_SCATTER) \
    X(StablehloCompare, STABLEHLO_COMPARE) X(StablehloConvert, STABLEHLO_CONVERT) \
    X(StablehloDynamicSlice, STABLEHLO_DYNAMIC_SLICE) \
    X(StablehloDynamicUpdateSlice, STABLEHLO_DYNAMIC_UPDATE_SLICE) X(StablehloPad, STABLEHLO_PAD) \
    X(StablehloIota, STABLEHLO_IOTA) X(StablehloDotGeneral, STABLEHLO_DOT_GENERAL) \
    X(StablehloReduceWindow, STABLEHLO_REDUCE_WINDOW) X(StablehloSort, STABLEHLO_SORT) \
    X(StablehloWhile, STABLEHLO_WHILE) X(StablehloGather, STABLEHLO_GATHER) \
    X(StablehloTranspose, STABLEHLO_TRANSPOSE) X(Dilate, DILATE) \
    X(StablehloRngBitGenerator, STABLEHLO_RNG_BIT_GENERATOR) X(ReduceWindow, REDUCE_WINDOW) \
    X(StablehloComposite, STABLEHLO_COMPOSITE) X(StablehloShiftLeft, STABLEHLO_SHIFT_LEFT) \
    X(StablehloCbrt, STABLEHLO_CBRT) X(StablehloCase, STABLEHLO_CASE)
// clang-format on

#define TFL_BUILTIN_CODE_(name, schema_name) kTfLiteBuiltin##name,
typedef enum TfLiteBuiltinOperator { TFL_BUILTIN_OPS(TFL_BUILTIN_CODE_) } TfLiteBuiltinOperator;

#endif
