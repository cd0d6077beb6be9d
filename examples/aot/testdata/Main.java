/** Runs one of the programs on each argument, and prints what aot's runtime would. */
public class Main {
    public static void main(String[] args) throws Exception {
        for (int i = 1; i < args.length; i++) {
            try {
                System.out.println(Programs.class.getDeclaredMethod(args[0], int.class).invoke(null, Integer.parseInt(args[i])));
            } catch (java.lang.reflect.InvocationTargetException e) {
                System.out.println("exit status " + status(e.getCause()));
            }
        }
    }

    static int status(Throwable t) {
        if (t instanceof NullPointerException) return 11;
        if (t instanceof ArrayIndexOutOfBoundsException) return 12;
        if (t instanceof ArithmeticException) return 13;
        if (t instanceof NegativeArraySizeException) return 14;
        throw new AssertionError(t);
    }
}
