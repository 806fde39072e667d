"""An analysis as something to take away: tables, JSON, the report and the script."""
