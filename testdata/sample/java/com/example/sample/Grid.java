package com.example.sample;

public final class Grid {
    private int[] cells;
    private int width;

    public Grid(int width, int height) {
        this.width = width;
        cells = new int[this.width * height];
    }

    /** A store to an element cannot change a field. */
    public void fill(int step) {
        for (int i = 0; i < cells.length; i++) {
            cells[i] = i * step + i % width;
        }
    }

    /** The index needs no bounds check. */
    public int sum() {
        int total = 0;
        for (int i = 0; i < cells.length; i++) {
            total += cells[i] * cells[i];
        }
        return total;
    }

    public int blur(int x, int y) {
        return (cells[y * width + x - 1] + cells[y * width + x] + cells[y * width + x + 1]) / 3;
    }
}
