"""One optional module for each library. `import fastroc` imports none of them."""
