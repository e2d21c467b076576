//! Draws bloomlab's result rows as SVG charts and an HTML page.
