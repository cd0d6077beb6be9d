package tool;

import java.nio.file.Files;
import java.nio.file.Paths;

/** Loads classes without initialising them. A line holds an archive, then its classes. */
public class Load {
    public static void main(String[] args) throws Exception {
        int loaded = 0;
        for (String line : Files.readAllLines(Paths.get(args[0]))) {
            String[] words = line.split("\t");
            ClassLoader loader = (ClassLoader) Class.forName("dalvik.system.PathClassLoader")
                    .getConstructor(String.class, ClassLoader.class)
                    .newInstance(words[0], Object.class.getClassLoader());
            for (int i = 1; i < words.length; i++) {
                try {
                    loader.loadClass(words[i]);
                    loaded++;
                } catch (ClassNotFoundException | LinkageError e) {
                    System.out.println(words[0] + ": " + words[i] + ": " + e);
                }
            }
        }
        System.out.println("loaded " + loaded);
    }
}
