package api

import (
	_ "embed"
	"net/http"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var description []byte

// document serves openapi.yaml as JSON, with this server's own path.
func (s *service) document(w http.ResponseWriter, _ request) error {
	var doc map[string]any
	if err := yaml.Unmarshal(description, &doc); err != nil {
		return err
	}
	doc["servers"] = []map[string]string{{"url": s.url("")}}
	return sendJSON(w, http.StatusOK, doc)
}

// An Operation is a route, as people read of it.
type Operation struct {
	Method, Path         string
	Summary, Description string
	Params               []string
}

// Operations lists the routes, in the words of the document.
func Operations() ([]Operation, error) {
	var doc struct {
		Paths map[string]map[string]yaml.Node
	}
	if err := yaml.Unmarshal(description, &doc); err != nil {
		return nil, err
	}
	var all []Operation
	for _, route := range new(service).routes() {
		var words struct{ Summary, Description string }
		node := doc.Paths[route.path][strings.ToLower(route.method)]
		if err := node.Decode(&words); err != nil {
			return nil, err
		}
		all = append(all, Operation{route.method, route.path, words.Summary, words.Description, route.params})
	}
	return all, nil
}
