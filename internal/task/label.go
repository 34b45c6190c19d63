package task

// A Label says where a grid came from. Workers pass labels on unread.
type Label struct {
	Source, Member string
	Index          int
	ID             string
	Expected       *int
	Error          string // why there is no grid
}

// A label is a set of these flags, then the fields that they name. Without
// newPlace, it is the next grid of the same file.
const (
	newPlace = 1 << iota
	hasID
	hasExpected
	hasError
)

func (l *Label) append(b []byte, before *Label) []byte {
	at := len(b)
	b = append(b, 0)
	if before == nil || l.Source != before.Source || l.Member != before.Member || l.Index != before.Index+1 {
		b = appendInt(appendBytes(appendBytes(b, l.Source), l.Member), l.Index)
		b[at] |= newPlace
	}
	if l.ID != "" {
		b = appendBytes(b, l.ID)
		b[at] |= hasID
	}
	if l.Expected != nil {
		b = appendInt(b, *l.Expected)
		b[at] |= hasExpected
	}
	if l.Error != "" {
		b = appendBytes(b, l.Error)
		b[at] |= hasError
	}
	return b
}

// next replaces l with the label after it.
func (l *Label) next(d *decoder) {
	*l = Label{Source: l.Source, Member: l.Member, Index: l.Index + 1}
	flags := d.take(1)
	if flags == nil {
		return
	}
	if flags[0]&newPlace != 0 {
		l.Source, l.Member, l.Index = d.string(), d.string(), d.size()
	}
	if flags[0]&hasID != 0 {
		l.ID = d.string()
	}
	if flags[0]&hasExpected != 0 {
		l.Expected = new(d.int())
	}
	if flags[0]&hasError != 0 {
		l.Error = d.string()
	}
}
