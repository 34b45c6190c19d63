package report

import "github.com/snakeq/snakeq/internal/output/record"

// Problems are faults of one kind, of which a summary names the first few.
type Problems struct {
	Of    string
	count int
	lines []string
}

// Add counts one.
func (p *Problems) Add(problem string) {
	p.count++
	if p.count <= record.MaxNamed {
		p.lines = append(p.lines, p.Of+": "+problem)
	}
}

// Any reports whether there has been one.
func (p *Problems) Any() bool { return p.count > 0 }

// Lines returns the summary's lines.
func (p *Problems) Lines() []string {
	if more := p.count - len(p.lines); more > 0 {
		return append(p.lines[:record.MaxNamed:record.MaxNamed], p.Of+": and "+Number(more)+" more")
	}
	return p.lines
}
