package source

const SpanSize, WindowSize = spanSize, windowSize
