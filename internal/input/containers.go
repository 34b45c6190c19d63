package input

import (
	"bufio"
	"bytes"
	"path"
	"slices"
	"strings"
)

// A container is a compression or an archive, which holds files of any format.
type container struct {
	signature func(head []byte) bool
	isArchive bool
	read      func(s *reading, in *bufio.Reader, e entry) error
}

const npzEnding = ".npz"

// These are the endings of the containers' names.
var (
	compressionEndings = []string{".gz", ".zst"}
	archiveEndings     = []string{".zip", ".tar", ".tgz", npzEnding}
	packedContainers   = []string{".gz", ".zst", ".zip", ".tgz", npzEnding}
)

var containers []container

// The table is filled here because it refers to itself: one container may hold another.
func init() {
	containers = []container{
		{signature: isGzip, read: (*reading).readGzip},
		{signature: isZstd, read: (*reading).readZstd},
		{signature: isZip, isArchive: true, read: (*reading).readZip},
		{signature: isTar, isArchive: true, read: (*reading).readTar},
	}
}

// containerOf returns nil for a head that begins none.
func containerOf(head []byte) *container {
	for i := range containers {
		if containers[i].signature(head) {
			return &containers[i]
		}
	}
	return nil
}

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) }

func isZstd(head []byte) bool {
	isSkippableFrame := len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
	return isSkippableFrame || bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd"))
}

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func isTar(head []byte) bool {
	return len(head) >= 512 && (string(head[257:263]) == "ustar\x00" || string(head[257:265]) == "ustar  \x00")
}

func isArchive(name string) bool    { return slices.Contains(archiveEndings, extension(name)) }
func isCompressed(name string) bool { return hasEnding(name, compressionEndings...) }

// lastEnding returns a name's ending in lower case.
func lastEnding(name string) string { return strings.ToLower(path.Ext(name)) }

// extension is lastEnding without that of a compression.
func extension(name string) string {
	name = strings.ToLower(name)
	for _, ending := range compressionEndings {
		name = strings.TrimSuffix(name, ending)
	}
	return path.Ext(name)
}
