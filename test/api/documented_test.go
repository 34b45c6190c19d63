package api

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// go doc shows neither the fields nor the methods of an alias.
func TestNoPublicTypeIsAnAliasOfAnInternalOne(t *testing.T) {
	for _, pkg := range []string{"enqueue", "worker", "solver", "config", "grid", "grid/gridfile", "embedded"} {
		for _, name := range testenv.Must(filepath.Glob("../../" + pkg + "/*.go")) {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			file := testenv.Must(parser.ParseFile(token.NewFileSet(), name, nil, 0))
			isInternal := map[string]bool{}
			for _, imported := range file.Imports {
				importPath := strings.Trim(imported.Path.Value, `"`)
				isInternal[path.Base(importPath)] = strings.Contains(importPath, "/internal/")
			}
			for node := range ast.Preorder(file) {
				spec, isType := node.(*ast.TypeSpec)
				if isType && spec.Name.IsExported() && spec.Assign.IsValid() && isInternal[packageOf(spec.Type)] {
					t.Errorf("%s.%s is a type of the internal package %s", pkg, spec.Name, packageOf(spec.Type))
				}
			}
		}
	}
}

// packageOf returns "" unless a type is written as package.Name.
func packageOf(typ ast.Expr) string {
	if qualified, isQualified := typ.(*ast.SelectorExpr); isQualified {
		return qualified.X.(*ast.Ident).Name
	}
	return ""
}
