// Reference writes the manual's reference pages and the JSON Schemas from the code, into the checkout that it is given.
package main

import (
	"log"
	"os"
	"path/filepath"
)

//go:generate go run . ../..

func main() {
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(top string) error {
	if err := os.Chdir(top); err != nil {
		return err
	}
	files, err := schemas()
	if err != nil {
		return err
	}
	api, err := apiPage()
	if err != nil {
		return err
	}
	for name, page := range map[string]string{"commands": commandsPage(), "hazards": hazardsPage(), "api": api} {
		files[filepath.Join("docs", "reference", name+".md")] = []byte("<!-- Written by go generate. -->\n" + page)
	}
	for name, text := range files {
		if err := os.WriteFile(name, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
