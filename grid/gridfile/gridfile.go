// Package gridfile turns files, folders, archives and URLs into a stream of grids.
package gridfile

import "github.com/snakeq/snakeq/internal/input"

// These are those of package input.
type (
	Record  = input.Record
	Field   = input.Field
	Options = input.Options
	Reader  = input.Reader
	Crop    = input.Crop
	Notes   = input.Notes
	Names   = input.Names
	Part    = input.Part
	Layout  = input.Layout
	File    = input.File
	Item    = input.Item
	Option  = input.Option
)

// These are those of package input.
var (
	Open           = input.Open
	OpenContext    = input.OpenContext
	OpenReader     = input.OpenReader
	OpenPart       = input.OpenPart
	ErrRead        = input.ErrRead
	Formats        = input.Formats
	ReadingOptions = input.ReadingOptions
)
