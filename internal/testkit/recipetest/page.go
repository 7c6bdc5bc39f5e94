package recipetest

import (
	"html"
	"regexp"
)

var pageCommand = regexp.MustCompile(`<pre \w+="command"[^>]*>([^<]*)</pre>`)

// CommandOn returns the first command on a report's page, as its reader would copy it, or nothing if it has none.
func CommandOn(page string) string {
	match := pageCommand.FindStringSubmatch(page)
	if match == nil {
		return ""
	}
	return html.UnescapeString(match[1])
}
