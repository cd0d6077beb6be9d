package lib;

public final class Button extends Widget implements Listener {
    public void heard() {}
}
