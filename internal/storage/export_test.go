package storage

const SpanSize, WindowSize = spanSize, windowSize
