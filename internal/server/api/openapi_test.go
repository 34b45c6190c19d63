package api

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/test/testenv"
)

// The replies are checked against the document in e2e.
func TestTheDocumentHasTheRoutesAndParametersOfTheCode(t *testing.T) {
	doc := testenv.Must(openapi3.NewLoader().LoadFromData(description))
	testenv.Check(t, doc.Validate(t.Context()))
	documented, served := map[string][]string{}, map[string][]string{}
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			var names []string
			for _, p := range operation.Parameters {
				if p.Value.In == "query" {
					names = append(names, p.Value.Name)
				}
			}
			documented[method+" "+path] = slices.Sorted(slices.Values(names))
		}
	}
	for _, route := range new(service).routes() {
		served[route.method+" "+route.path] = slices.Sorted(slices.Values(route.params))
	}
	if !reflect.DeepEqual(documented, served) {
		t.Errorf("the document has\n%v\nand the code\n%v", documented, served)
	}

	if formats := doc.Components.Parameters["input-format"].Value.Schema.Value.Enum; fmt.Sprint(formats) != fmt.Sprint(input.Formats()) {
		t.Errorf("the document has the formats %v", formats)
	}
	for _, kind := range kinds {
		if err := doc.Components.Schemas["Problem"].Value.Properties["code"].Value.VisitJSON(kind.code); err != nil {
			t.Errorf("the document lacks the code %s", kind.code)
		}
	}
}
