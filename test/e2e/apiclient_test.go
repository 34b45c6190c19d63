//go:build unix && full

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/snakeq/snakeq/test/testenv"
)

// An apiClient checks every reply against the document that its server gives.
type apiClient struct {
	t       *testing.T
	url     string
	doc     *openapi3.T
	router  routers.Router
	headers []string // names and values
}

func init() {
	openapi3filter.RegisterBodyDecoder("application/jsonl", openapi3filter.PlainBodyDecoder)
}

// newAPIClient takes the address of a dashboard.
func newAPIClient(t *testing.T, url string, headers ...string) apiClient {
	c := apiClient{t: t, url: url + "/api/v1", headers: headers}
	c.doc = testenv.Must(openapi3.NewLoader().LoadFromData([]byte(fetch(t, http.MethodGet, c.url+"/openapi.json", http.StatusOK, headers...))))
	if !strings.HasSuffix(c.url, c.doc.Servers[0].URL) {
		t.Fatalf("the document of %s names the server %s", url, c.doc.Servers[0].URL)
	}
	c.doc.Servers[0].URL = c.url
	for _, schema := range c.doc.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false) // the document leaves room for later fields, but must have those of today
	}
	c.router = testenv.Must(legacy.NewRouter(c.doc))
	return c
}

func (c apiClient) with(headers ...string) apiClient {
	c.headers = slices.Concat(c.headers, headers)
	return c
}

// begin sends a request such as "GET /batches". Its reply may still be on its way.
func (c apiClient) begin(request string, body io.Reader) (*http.Response, error) {
	method, path, _ := strings.Cut(request, " ")
	req := testenv.Must(http.NewRequestWithContext(c.t.Context(), method, c.url+path, body))
	for i := 0; i < len(c.headers); i += 2 {
		req.Header.Set(c.headers[i], c.headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	return (&http.Client{Timeout: testenv.Deadline}).Do(req)
}

type reply struct {
	header http.Header
	text   string
}

// send expects a status, and all the texts in the reply.
func (c apiClient) send(request string, body io.Reader, status int, texts ...string) reply {
	c.t.Helper()
	resp, err := c.begin(request, body)
	testenv.Check(c.t, err)
	defer resp.Body.Close()
	return c.check(resp, status, texts...)
}

func (c apiClient) do(request string, status int, texts ...string) reply {
	c.t.Helper()
	return c.send(request, nil, status, texts...)
}

func (c apiClient) check(resp *http.Response, status int, texts ...string) reply {
	c.t.Helper()
	data, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		c.t.Fatalf("%s %s: %s, %v, want %d\n%.500s", resp.Request.Method, resp.Request.URL, resp.Status, err, status, data)
	}
	contains(c.t, string(data), texts...)
	route, _, err := c.router.FindRoute(resp.Request)
	if err != nil {
		c.fits("Problem", data)
		return reply{resp.Header, string(data)}
	}
	testenv.Check(c.t, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: resp.Request, Route: route},
		Status:                 status, Header: resp.Header, Body: io.NopCloser(bytes.NewReader(data)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}))
	if resp.Header.Get("Content-Type") == "application/jsonl" {
		schema := "Row"
		if resp.Request.URL.Query().Has("stats") {
			schema = "Stats"
		}
		for line := range bytes.Lines(data) {
			c.fits(schema, line)
		}
	}
	return reply{resp.Header, string(data)}
}

func (c apiClient) fits(schema string, data []byte) {
	c.t.Helper()
	var value map[string]any
	testenv.Check(c.t, json.Unmarshal(data, &value))
	testenv.Check(c.t, c.doc.Components.Schemas[schema].Value.VisitJSON(value))
}

func (c apiClient) until(batch, text string) {
	c.t.Helper()
	testenv.Eventually(c.t, "batch "+batch+" has "+text, func() bool {
		resp, err := c.begin("GET /batches/"+batch, nil)
		testenv.Check(c.t, err)
		defer resp.Body.Close()
		return strings.Contains(c.check(resp, resp.StatusCode).text, text)
	})
}

// upload begins to send what is written to a pipe. finish waits for the reply.
func (c apiClient) upload(request string) (body *io.PipeWriter, finish func(status int, texts ...string)) {
	content, body := io.Pipe()
	c.t.Cleanup(func() { body.Close() })
	replies := make(chan *http.Response, 1)
	go func() {
		resp, _ := c.begin(request, content) //nolint:bodyclose // finish closes it, and reports that there is none
		replies <- resp
	}()
	return body, func(status int, texts ...string) {
		c.t.Helper()
		resp := <-replies
		if resp == nil {
			c.t.Fatalf("%s got no reply", request)
		}
		defer resp.Body.Close()
		c.check(resp, status, texts...)
	}
}
