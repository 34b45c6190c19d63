package storage

// How far a Lookahead goes: the starts of so many files, of so many bytes together.
const maxFilesAhead, maxBytesAhead = 32, 2 << 20

// A Lookahead opens a list's files in order. While they are Prefetchers, it asks for the starts
// of the next ones too, so that many small ones do not each cost a round trip.
type Lookahead struct {
	Count int
	// Open may return nil for a file that its caller opens in another way.
	Open func(i int) (File, error)

	next  int
	ahead []opening
	bytes int64
}

type opening struct {
	file  File
	err   error
	bytes int64 // that have been asked for
}

// Next returns the next file, which the caller must close.
func (l *Lookahead) Next() (File, error) {
	if len(l.ahead) == 0 {
		l.openNext()
	}
	first := l.ahead[0]
	l.ahead[0] = opening{}
	l.ahead, l.bytes = l.ahead[1:], l.bytes-first.bytes
	_, goesOn := first.file.(Prefetcher)
	for goesOn && l.hasRoom() {
		l.openNext()
		last := &l.ahead[len(l.ahead)-1]
		var file Prefetcher
		file, goesOn = last.file.(Prefetcher)
		if goesOn {
			last.bytes = file.Prefetch()
			l.bytes += last.bytes
		}
	}
	return first.file, first.err
}

func (l *Lookahead) hasRoom() bool {
	return l.next < l.Count && len(l.ahead) < maxFilesAhead && l.bytes < maxBytesAhead
}

func (l *Lookahead) openNext() {
	file, err := l.Open(l.next)
	l.ahead = append(l.ahead, opening{file: file, err: err})
	l.next++
}

// Close closes the files that Next has not returned.
func (l *Lookahead) Close() {
	for _, o := range l.ahead {
		if o.file != nil {
			o.file.Close()
		}
	}
}
