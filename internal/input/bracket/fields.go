package bracket

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// This file keeps a record's fields, if the rules ask for them.

// A keptField is a field of a record that is still open.
type keptField struct {
	field.Field
	first    byte // of its value
	isNamed  bool // it has a key for grids
	hasItems bool // that its record has kept, though they may have left the queue
}

// keepField reads the current key and its value.
func (p *parser) keepField(r *openRecord) {
	f := keptField{Field: field.Field{Name: r.key.name}, isNamed: r.key.gridKind() != keyed.Other}
	p.startTaping()
	p.next()
	first, firstEnd := p.tok, p.offset+int64(p.pos)
	if first.kind == tokClose || first.kind == tokComma || first.kind == tokKey || p.breaksRecord(r.key) {
		p.dropTaping()
		return
	}
	f.first, f.hasItems = first.char, p.field(r)
	switch text := p.stopTaping(); {
	case text == nil:
		f.Fault = field.TooLong
	case first.kind == tokGrid && p.tok.at == firstEnd:
		f.JSON = appendGridText(nil, text[len(text)-int(firstEnd-first.at):])
	default:
		f.JSON = AsJSON(text)
	}
	p.addField(r, f)
	r.endValue()
}

// appendGridText appends the text of a grid that the scan has found, without its spaces.
func appendGridText(b, text []byte) []byte {
	if text[4] != ' ' {
		return append(b, text...)
	}
	b = append(slices.Grow(b, len(text)), '[')
	cols := bytes.IndexByte(text, ']') / len("0, ")
	for text = text[1:]; len(text) > 0; text = text[min(3*cols+2, len(text)):] {
		row := b[len(b) : len(b)+2*cols+2]
		for col := range cols {
			row[2*col], row[2*col+1] = ',', text[3*col+1]
		}
		row[0], row[2*cols], row[2*cols+1] = '[', ']', text[3*cols]
		b = b[:len(b)+len(row)]
	}
	return b
}

// addField keeps a field within the limit on a record, or else only its name and the fault.
func (p *parser) addField(r *openRecord, f keptField) {
	if p.fieldBytes+field.Size(&f.Field) > field.MaxRecordBytes {
		f.JSON, f.Fault = nil, cmp.Or(f.Fault, field.RecordTooLong)
	}
	if size := field.Size(&f.Field); p.fieldBytes+size <= 2*field.MaxRecordBytes {
		r.fields = append(r.fields, f)
		p.countFieldBytes(r, size)
	} else {
		r.lostFields = true
	}
	p.held += len(f.JSON)
}

// countFieldBytes adds to the bytes that are kept of a record's fields, and of those of all open records.
func (p *parser) countFieldBytes(r *openRecord, size int) {
	r.fieldBytes += size
	p.fieldBytes += size
}

// forgetLists frees the text of the lists whose items are rows.
func (p *parser) forgetLists(r *openRecord) {
	for i := range r.fields {
		if f := &r.fields[i]; f.hasItems && f.JSON != nil {
			p.countFieldBytes(r, -len(f.JSON))
			f.JSON, f.Fault = nil, field.RecordTooLong
		}
	}
}

// forgetEntries frees the fields of the entries that are leaving a map. One entry stays.
func (p *parser) forgetEntries(r *openRecord, leaving []item) {
	isHolder, all := holdersOf(leaving), r.fields
	r.fields = nil
	for i, f := range all {
		if isHolder[i+1] {
			p.countFieldBytes(r, -field.Size(&f.Field))
			continue
		}
		if r.fields = append(r.fields, f); p.last().holder == i+1 {
			p.last().holder = len(r.fields)
		}
	}
}

// fieldsAround returns the fields of a record that has one item, or none.
func (p *parser) fieldsAround(r *openRecord, it *item) []field.Field {
	if p.rules.KeepFields == "" {
		return nil
	}
	fields := make([]field.Field, len(r.fields))
	for i, f := range r.fields {
		if fields[i] = f.Field; it != nil && it.holder == i+1 {
			fields[i] = f.holding(it, p.rules.KeepGrid)
		}
	}
	if it != nil && (it.holder < 1 || it.holder > len(fields)) && !it.isSeveral {
		return append(fields, it.Fields...) // its key has no quotes, and so was not kept
	}
	return fields
}

// holding returns the field that has a record's one item.
func (f keptField) holding(it *item, keepsText bool) field.Field {
	isText := f.first == '"' || f.first == '\''
	isInList := f.first == '[' && (it.labelled || it.isListed || bytes.HasPrefix(f.JSON, []byte("[[[")))
	// A grid whose text is past the limit can still be written from its cells.
	saysMoreThanCells := it.Marks != rowpack.Marks{} || isText || isInList
	if keepsText && (f.Fault == "" || saysMoreThanCells) {
		f.KeepsGrid = true
		return f.Field
	}
	switch {
	case isText && !f.isNamed, isInList, it.isSeveral, it.isListed: // the value may say more than its grid
		f.KeepsGrid = f.isNamed
		return f.Field
	case it.Fields != nil && f.first == '{':
		return field.Object(f.Name, it.Fields)
	}
	return field.Field{Name: f.Name, JSON: field.Grid}
}

// keepBadGrid gives the item of a matrix without a key its text, if that is no grid. The tape has all of it but its first bracket.
func (p *parser) keepBadGrid(mark int) {
	it := p.last()
	if p.cut || p.count() != mark+1 || it == nil || it.fault == "" || it.Fields != nil || it.labelled || it.isLack {
		p.dropTaping()
	} else if text := p.stopTaping(); text != nil {
		it.Fields = it.FieldsWith(badGridText(field.Field{JSON: AsJSON(append([]byte{'['}, text...))}))
	}
}

var cellsType = &field.Type{Kind: field.Cells}

// badGridText makes a field null in Parquet, where the other grids without keys have a type that it may not fit.
func badGridText(f field.Field) field.Field {
	f.Stored, f.Type = field.Grid, cellsType
	return f
}

// AsJSON returns a value as compact JSON. What is not even a literal of Python becomes a string.
func AsJSON(text []byte) []byte {
	var compact bytes.Buffer
	if json.Compact(&compact, text) == nil {
		return compact.Bytes()
	}
	l := newLexer(blockReader{in: bytes.NewReader(text), size: blockSize, skipsScan: true})
	defer l.release()
	l.depth = 1           // single quotes are quotes
	var out, check []byte // check has 0 for a number that JSON lacks
	for l.next(); l.tok.kind != tokEnd; l.next() {
		part := l.asJSON()
		if l.tok.kind == tokClose {
			out, check = bytes.TrimSuffix(out, []byte(",")), bytes.TrimSuffix(check, []byte(","))
		}
		out = append(out, part...)
		if slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, string(part)) {
			part = []byte("0")
		}
		check = append(append(check, ' '), part...)
	}
	if !json.Valid(check) {
		return field.AppendText(nil, bytes.TrimSpace(text))
	}
	return out
}

var jsonWords = map[string]string{
	"True": "true", "False": "false", "None": "null", "nan": "NaN", "inf": "Infinity", "-inf": "-Infinity", "(": "[", ")": "]",
}

func (l *lexer) asJSON() []byte {
	word := []byte{l.tok.char}
	switch l.tok.kind {
	case tokKey:
		return append(field.AppendText(nil, l.text), ':')
	case tokString:
		return field.AppendText(nil, l.text)
	case tokWord:
		word = l.text
	}
	if other, isKnown := jsonWords[string(word)]; isKnown {
		return []byte(other)
	}
	return word
}
