import com.example.sample.Account;
import com.example.sample.Grid;
import com.example.sample.Handwritten;
import com.example.sample.Point;
import com.example.sample.Shapes;

/** Runs each part of the sample, and prints what must not change. */
public class Main {
    public static void main(String[] args) {
        Point p = new Point(3, 4);
        System.out.println("steps " + p.steps() + " cross " + p.cross(new Point(5, 7)));
        System.out.println("fresh " + Shapes.fresh(6) + " common " + Shapes.common(3, 9));
        System.out.println("cast " + Shapes.describe(p) + " " + Shapes.describe("text"));
        System.out.println("alias " + Shapes.aliased(p, new Point(0, 0)) + " " + Shapes.aliased(p, p));

        Grid grid = new Grid(4, 3);
        grid.fill(2);
        System.out.println("grid " + grid.sum() + " " + grid.blur(1, 1));

        Account account = new Account();
        account.deposit(30);
        System.out.println("account " + account.audit(() -> account.deposit(12)) + " " + account.polls());
        System.out.println("smali " + Handwritten.sameStore(new int[] {5, 6}) + " " + Handwritten.decided(8));

        try {
            Shapes.aliased(p, null);
        } catch (NullPointerException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println("thrown in " + top.getMethodName() + " at line " + top.getLineNumber());
        }
    }
}
