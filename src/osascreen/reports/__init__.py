"""HTML, plots, spreadsheets and FHIR: tables and records in, files out."""
