package plain;

/** Goes into jars, with its text changed to tell the copies apart. */
public class Second {
    public static final String COPY = "copy 0";
}
