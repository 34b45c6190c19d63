package remote

import (
	"io"
	"slices"
	"sync"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
)

const (
	// windowSize holds a cut in JSON Lines, and the block that the parser reads past it.
	windowSize = 512 << 10
	maxWindows = 4
	// At 30 ms a request, maxSpans of spanSize carry 1.6 GB a second.
	spanSize           = 8 << 20
	minSpans, maxSpans = 2, 6
)

// A rangedFile is an object whose server gives ranges. Reads here and there are served from
// small windows in memory. Reads in order are served from spans, which are asked for ahead of them.
type rangedFile struct {
	*version

	reading  sync.Mutex
	windows  []*window // the latest last
	spans    []*span   // one after another, none of them used up
	unasked  Range     // what later spans are going to cover
	inFlight int       // how many spans there should be
	lastEnd  int64     // of the latest read
}

// A window has its data once filled is closed.
type window struct {
	Range
	filled chan struct{}
	data   []byte
	err    error
}

func (f *rangedFile) Stamp() (storage.Stamp, error) {
	if f.listed.ETag != "" {
		return storage.Stamp{Size: f.listed.Size, ETag: f.listed.ETag}, nil
	}
	stamp, err := storage.StampOfEnds(f, f.listed.Size)
	stamp.Modified = f.modifiedAt()
	return stamp, err
}

func (f *rangedFile) Expect(start, end int64) {
	f.reading.Lock()
	defer f.reading.Unlock()
	if start >= f.listed.Size {
		return
	}
	// The search for a cut begins a byte early.
	between := Range{f.windowAt(max(start-1, 0)).end, f.listed.Size}
	if end < f.listed.Size {
		between.end = f.windowAt(end - 1).start
	}
	f.startSpans(between, maxSpans)
}

// Prefetch implements storage.Prefetcher.
func (f *rangedFile) Prefetch() (bytes int64) {
	f.reading.Lock()
	defer f.reading.Unlock()
	if f.listed.Size == 0 {
		return 0
	}
	return f.windowAt(0).end
}

func (f *rangedFile) ReadAt(p []byte, offset int64) (total int, err error) {
	f.reading.Lock()
	defer f.reading.Unlock()
	for total < len(p) && err == nil {
		if offset >= f.listed.Size {
			return total, io.EOF
		}
		var n int
		n, err = f.readSome(p[total:], offset)
		total, offset = total+n, offset+int64(n)
		f.lastEnd = offset
	}
	return total, err
}

// isNear reports whether reading on from one offset to another costs less than a request.
func isNear(from, to int64) bool { return from <= to && to-from < windowSize/4 }

func (f *rangedFile) readSome(p []byte, offset int64) (int, error) {
	switch {
	case slices.ContainsFunc(f.windows, func(w *window) bool { return w.holds(offset) }):
	case len(f.spans) > 0 && isNear(f.spans[0].start, offset):
		return f.readSpan(p, offset)
	case f.lastEnd > 0 && isNear(f.lastEnd, offset):
		f.startSpans(Range{offset, f.listed.Size}, minSpans)
		return f.readSpan(p, offset)
	}
	w := f.windowAt(offset)
	<-w.filled
	if w.err != nil {
		return 0, w.err
	}
	return copy(p, w.data[offset-w.start:]), nil
}

func (s Range) holds(offset int64) bool { return s.start <= offset && offset < s.end }

// windowAt returns a window that holds an offset, and asks for it if need be.
func (f *rangedFile) windowAt(offset int64) *window {
	if i := slices.IndexFunc(f.windows, func(w *window) bool { return w.holds(offset) }); i >= 0 {
		return f.windows[i]
	}
	w := &window{Range: Range{offset, min(offset+windowSize, f.listed.Size)}, filled: make(chan struct{})}
	if len(f.windows) == maxWindows {
		f.windows = slices.Delete(f.windows, 0, 1)
	}
	f.windows = append(f.windows, w)
	s := f.startSpan(w.Range)
	go func() {
		defer close(w.filled)
		defer s.close()
		w.data = make([]byte, w.end-w.start)
		w.err = fault.Catch(func() error {
			_, err := io.ReadFull(s, w.data)
			return err
		})
	}()
	return w
}

// startSpans replaces the spans.
func (f *rangedFile) startSpans(all Range, inFlight int) {
	for _, s := range f.spans {
		s.close()
	}
	f.spans, f.unasked, f.inFlight = nil, all, inFlight
	f.askAhead()
}

func (f *rangedFile) askAhead() {
	for len(f.spans) < f.inFlight && f.unasked.start < f.unasked.end {
		end := min(f.unasked.start+spanSize, f.unasked.end)
		f.spans = append(f.spans, f.startSpan(Range{f.unasked.start, end}))
		f.unasked.start = end
	}
}

// readSpan reads nothing if the first span ends before the offset.
func (f *rangedFile) readSpan(p []byte, offset int64) (n int, err error) {
	s := f.spans[0]
	err = s.skipTo(min(offset, s.end))
	if err == nil && s.start < s.end {
		n, err = s.Read(p)
	}
	if s.start == s.end {
		s.close()
		f.spans = slices.Delete(f.spans, 0, 1)
		f.inFlight = min(2*f.inFlight, maxSpans)
		f.askAhead()
	}
	return n, err
}
