package app;

public abstract class Screen extends lib.Widget implements lib.Listener, Shown {
    int own;

    Object use(lib.Button button, android.data.Rows rows) {
        own = width + feature.Extra.count;
        größe = "";
        draw(null, "");
        heard();
        show();
        return NONE;
    }
}
