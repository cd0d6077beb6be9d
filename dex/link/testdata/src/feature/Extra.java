package feature;

public class Extra extends app.Base {
    public static int count;

    int use() {
        return count + shared + size + size();
    }
}
