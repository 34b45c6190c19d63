package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/storage"
)

const (
	maxSpool      = 4 << 30 // of a file that must be copied to disk to be read
	maxMemberName = 1024
)

var errNestedArchive = rowpack.Limit("an archive inside an archive is past the limit: unpack the outer one")

// A member is a file in an archive.
type member struct {
	neighbour
	content func() (io.ReadCloser, error)
	// isBesideGrid means that its sample has a member in a format for grids.
	isBesideGrid bool
}

// sampleOf returns what the members of one sample of a WebDataset share: the name up to the first dot.
func sampleOf(name string) string {
	dir, base := path.Split(name)
	stem, _, _ := strings.Cut(base, ".")
	return dir + stem
}

// sampleRank orders the members of a sample by their claim to be its grid. Those of the first two may be captions, photos and labels.
func sampleRank(name string) int {
	switch ext := extension(name); {
	case ext == ".txt", slices.Contains(unreadPictures, ext):
		return 1
	case ext == ".json":
		return 2
	case formatOfEnding(ext).isRaster, ext == npzEnding:
		return 3
	}
	return 0
}

// markSamples goes by some members, and the last sample before them.
func (s *reading) markSamples(members []*member) {
	best := map[string]int{s.lastSample: s.lastSampleRank}
	for _, m := range members {
		s.lastSample = sampleOf(m.name)
		best[s.lastSample] = max(best[s.lastSample], sampleRank(m.name))
	}
	s.lastSampleRank = best[s.lastSample]
	for _, m := range members {
		m.isBesideGrid = sampleRank(m.name) > 0 && sampleRank(m.name) < best[sampleOf(m.name)]
	}
}

// memberPlace is that of a member of an archive.
func (s *reading) memberPlace(archive entry, name string) place {
	printed := s.nameOf(memberPath(archive, name))
	// A worker that writes into a folder knows the archive by less of its path than the user does.
	for _, glob := range slices.Concat(s.exclude, s.include) {
		if above, _, isFound := strings.Cut(glob, "/"+s.name+"/"); isFound {
			return place{name, above + "/" + printed}
		}
	}
	return place{name, printed}
}

func (s *reading) newMember(archive entry, name string, size int64, content func() (io.ReadCloser, error)) *member {
	m := &member{neighbour: neighbour{name: name, size: size}, content: content}
	if !hidden(name) && !s.excludes(s.memberPlace(archive, name)) {
		m.open = content
	}
	return m
}

// readMembers reads members that may describe each other. It returns only an error that ends the archive.
func (s *reading) readMembers(members []*member, archive entry) error {
	neighbours := make([]*neighbour, len(members))
	for i, m := range members {
		neighbours[i] = &m.neighbour
	}
	pairUp(neighbours)
	s.markSamples(members)
	for _, m := range members {
		if _, err := tableOf(m.name); err != nil && !s.excludes(s.memberPlace(archive, m.name)) {
			return fmt.Errorf("%w; the rest of the archive is given up", err)
		}
		m.readSides()
		sides := m.sidesOrNone()
		m.sides = nil // only one member's answers are in memory at a time
		for _, side := range sides {
			if err := s.readMember(m, side, archive); s.ended(err) {
				return cmp.Or(err, s.failure)
			}
		}
	}
	return nil
}

func memberEntry(archive entry, name string) entry {
	return entry{name: name, member: memberName(archive, name), walked: true, layers: archive.layers, depth: archive.depth + 1}
}

// readMember returns the error that ended the member early, which it has already reported.
func (s *reading) readMember(m *member, side Side, archive entry) error {
	e := memberEntry(archive, m.name)
	e.side, e.describes = side, m.isBesideGrid
	var isRead bool
	place := s.memberPlace(archive, m.name)
	isRead, e.included = s.chooses(place, archive.included)
	if dir, isMark := storage.MarkedFolder(m.name); isMark && len(s.members.outputs) < maxStandIns {
		s.members.outputs = append(s.members.outputs, dir)
	}
	standIn, isWanted := s.standInAt(place, archive.included)
	switch {
	case m.isSide:
		return nil
	case isWanted && len(s.members.standIns) < maxStandIns:
		s.members.standIns = append(s.members.standIns, memberStandIn{standIn, e})
		return nil
	case isWanted:
		return s.endEntry(e, s.index, standIn.err)
	case m.err != nil && (isRead || isYAML(m.name)):
		return s.endEntry(e, s.index, m.err)
	case !isRead, standIn.err != nil:
		s.skip(s.nameOf(e.member))
		return nil
	}
	s.members.add(m.name)
	r, err := m.content()
	if err != nil {
		return s.endEntry(e, s.index, err)
	}
	defer r.Close()
	return s.readEntry(r, e)
}

func memberName(archive entry, name string) string {
	name = memberPath(archive, name)
	return strings.Clone(name[:min(len(name), maxMemberName)])
}

// memberPath leads from the outermost archive.
func memberPath(archive entry, name string) string {
	if archive.member == "" {
		return name
	}
	return path.Join(archive.member, name)
}

// withWhole lends an entry's bytes in any order. If they can only be read in order, it copies them to a temporary file.
func (s *reading) withWhole(in io.Reader, e entry, use func(*io.SectionReader) error) error {
	if e.whole != nil {
		return use(e.whole)
	}
	spool, err := storage.CreateTemporary("")
	if err != nil {
		return s.spoolFailed(err)
	}
	defer spool.Close()
	size, err := io.Copy(spool, io.LimitReader(in, maxSpool+1))
	if err != nil {
		return s.spoolFailed(err)
	}
	if size > maxSpool {
		return rowpack.Limit("a zip or Parquet file in a stream is over the limit of 4 GB: give it as a file")
	}
	return use(io.NewSectionReader(spool, 0, size))
}

// spoolFailed tells a failure of the temporary file from damage in what was copied to it.
func (s *reading) spoolFailed(err error) error {
	if s.failure == nil && errors.Is(err, storage.ErrTemporaryFile) {
		s.failure = err
	}
	return err
}
